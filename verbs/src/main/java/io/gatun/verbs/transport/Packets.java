package io.gatun.verbs.transport;

import static io.gatun.bindings.linux.RawMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

/**
 * The layout of one RDMA send, little-endian.
 *
 * <pre>
 * 0         2        4
 * | credits | length | frame... | length | frame... |
 * </pre>
 *
 * A packet with frames uses one of the sender's credits, which comes back once its receive has been posted again.
 * Credits return at least half a window at a time, so at most two packets of credits alone can be on their way: two
 * spare receives are kept for them, and they use no credit. So no send ever finds the receiver unprepared, however long
 * that is paused.
 */
final class Packets {
    /** Whole cache lines, and twelve of them leave room for the results of atomics in 48 KiB. */
    static final int BYTES = 4032;

    static final int HEADER = Short.BYTES;
    static final int FRAME_HEADER = Short.BYTES;
    static final int MAX_FRAME = BYTES - HEADER - FRAME_HEADER;
    static final int MAX_WINDOW = 10;
    static final int SPARE_RECEIVES = 2;

    private Packets() {}

    static int getHeader(long address) {
        return Short.toUnsignedInt(ALL.get(JAVA_SHORT_UNALIGNED, address));
    }

    static void putHeader(long address, int value) {
        ALL.set(JAVA_SHORT_UNALIGNED, address, (short) value);
    }
}
