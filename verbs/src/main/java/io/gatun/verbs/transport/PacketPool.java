package io.gatun.verbs.transport;

import io.gatun.verbs.Access;
import io.gatun.verbs.MemoryRegion;
import io.gatun.verbs.ProtectionDomain;
import org.agrona.BitUtil;

/**
 * The outgoing packets of all links of one adapter, named by their offset in one region. Ahead of them lies a constant
 * packet for each number of credits, so that returning credits never waits for a buffer.
 */
final class PacketPool {
    static final int NONE = -1;
    static final int LEAST_PACKETS = 4;
    static final int MOST_PACKETS = 256;

    private static final int FIRST = BitUtil.CACHE_LINE_LENGTH;

    final MemoryRegion region;
    final long address;
    /** A stack, so that the buffer just used, which is still in the cache, is used next. */
    private final int[] free;

    private int freeCount;

    PacketPool(ProtectionDomain domain, int packets) {
        region = domain.allocate(FIRST + (long) packets * Packets.BYTES, Access.LOCAL_WRITE);
        address = region.address();
        for (int credits = 0; credits <= Packets.MAX_WINDOW; credits++) {
            Packets.putHeader(address + creditPacket(credits), credits);
        }
        free = new int[packets];
        for (int i = packets - 1; i >= 0; i--) {
            give(FIRST + i * Packets.BYTES);
        }
    }

    static int creditPacket(int credits) {
        return credits * Packets.HEADER;
    }

    /** Packets that must wait for a peer get only half the pool, so that stalled peers cannot starve the others. */
    int take(boolean mustWait) {
        return freeCount > (mustWait ? free.length / 2 : 0) ? free[--freeCount] : NONE;
    }

    void give(int packet) {
        free[freeCount++] = packet;
    }
}
