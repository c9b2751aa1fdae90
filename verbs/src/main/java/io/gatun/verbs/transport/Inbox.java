package io.gatun.verbs.transport;

import io.gatun.core.transport.Link;
import io.gatun.verbs.Access;
import io.gatun.verbs.MemoryRegion;
import io.gatun.verbs.ProtectionDomain;
import io.gatun.verbs.QueuePair;
import io.gatun.verbs.ReceiveRequest;

/** A link's receive buffers, from which frames are read in place. Behind them lie the results of its atomics. */
final class Inbox {
    /** What {@link #frame()} returns if a packet's lengths do not add up. */
    static final long MALFORMED = -1;

    final MemoryRegion region;
    final int window;

    private final long address;
    private final ReceiveRequest[] requests;
    private final int[] lengths;
    /** The slots whose frames wait, as a ring. */
    private final int[] arrived;

    private int oldest;
    private int arrivedCount;
    private int posted;
    /** Where the next frame's header is in the oldest packet. */
    private int position = Packets.HEADER;

    private int frameBytes;
    /** The latest slot to have been read to its end. It heads a chain of those that are not yet posted again. */
    private int lastRead;

    private int readCount;

    Inbox(ProtectionDomain domain, int linkId, int window) {
        this.window = window;
        int slots = window + Packets.SPARE_RECEIVES;
        requests = new ReceiveRequest[slots];
        lengths = new int[slots];
        arrived = new int[slots];
        region = domain.allocate(resultsOffset() + SendQueue.MAX_DEPTH * Long.BYTES, Access.LOCAL_WRITE);
        address = region.address();
        for (int slot = 0; slot < slots; slot++) {
            requests[slot] = new ReceiveRequest()
                    .id(WorkIds.receive(linkId, slot))
                    .buffer(region, (long) slot * Packets.BYTES, Packets.BYTES);
        }
    }

    int slots() {
        return requests.length;
    }

    long resultsOffset() {
        return (long) slots() * Packets.BYTES;
    }

    void postAll(QueuePair pair) {
        for (int slot = 0; slot < slots(); slot++) {
            post(pair, slot);
        }
    }

    void post(QueuePair pair, int slot) {
        pair.post(requests[slot].next(null));
        posted++;
    }

    /** Notes that the adapter has given a slot back. */
    void completed() {
        posted--;
    }

    /** Whether the adapter has given every slot back. */
    boolean isDrained() {
        return posted == 0;
    }

    int creditsIn(int slot) {
        return Packets.getHeader(start(slot));
    }

    void add(int slot, int bytes) {
        int place = oldest + arrivedCount++;
        arrived[place < arrived.length ? place : place - arrived.length] = slot;
        lengths[slot] = bytes;
    }

    boolean hasFrames() {
        return arrivedCount > 0;
    }

    /** The next frame, {@link Link#NO_FRAME} or {@link #MALFORMED}. */
    long frame() {
        if (arrivedCount == 0) {
            return Link.NO_FRAME;
        }
        int slot = arrived[oldest];
        long header = start(slot) + position;
        frameBytes = Packets.getHeader(header);
        return position + Packets.FRAME_HEADER + frameBytes <= lengths[slot]
                ? header + Packets.FRAME_HEADER
                : MALFORMED;
    }

    int frameBytes() {
        return frameBytes;
    }

    /** Moves past the frame, and returns how many slots now wait to be posted again. */
    int release() {
        int slot = arrived[oldest];
        position += Packets.FRAME_HEADER + frameBytes;
        if (position == lengths[slot]) {
            position = Packets.HEADER;
            oldest = oldest + 1 == arrived.length ? 0 : oldest + 1;
            arrivedCount--;
            requests[slot].next(readCount++ == 0 ? null : requests[lastRead]);
            lastRead = slot;
        }
        return readCount;
    }

    /** Posts the slots that have been read with one call, and returns how many. */
    int repost(QueuePair pair) {
        int count = readCount;
        readCount = 0;
        pair.post(requests[lastRead]);
        posted += count;
        return count;
    }

    void dropFrames() {
        arrivedCount = 0;
    }

    private long start(int slot) {
        return address + (long) slot * Packets.BYTES;
    }
}
