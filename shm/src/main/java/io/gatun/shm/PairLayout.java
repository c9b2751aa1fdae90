package io.gatun.shm;

import static io.gatun.bindings.linux.RawMemory.ALL;

import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import org.agrona.BitUtil;

/**
 * The memory that two ranks share. Side 0 accepted the connection and side 1 asked for it. Words that different sides
 * write are two cache lines apart, since CPUs fetch lines in pairs; only the mailboxes share a line, on purpose.
 *
 * <pre>
 *    0  mailbox that side 0 writes (32 B) | mailbox that side 1 writes (32 B)
 *  128  how far side 1 has read side 0's two rings          256  whether side 1 wants a knock
 *  384  how far side 0 has read side 1's two rings          512  whether side 0 wants a knock
 * 4096  side 0's ring of headers, its ring of bodies, and room for a body to run past the end; then side 1's
 * </pre>
 *
 * @param address where this process has mapped it
 * @param ringBytes the size of a ring of bodies, a power of two
 */
record PairLayout(long address, int ringBytes) {
    static final int LINE = BitUtil.CACHE_LINE_LENGTH;
    static final int SMALLEST_RING = 512;
    static final int LARGEST_RING = 16 * 1024 * 1024;

    /** A frame starts with one word, which is written last. */
    static final int HEADER = Integer.BYTES;

    private static final VarHandle INT = ValueLayout.JAVA_INT.varHandle();
    private static final int LARGEST_FRAME = 64 * 1024 + LINE;
    private static final long RINGS = 4096;

    static boolean isRingSize(long bytes) {
        return bytes >= SMALLEST_RING && bytes <= LARGEST_RING && BitUtil.isPowerOfTwo(bytes);
    }

    /** The addresses of what one side writes and the other reads. */
    record Direction(long mailbox, long headersRead, long bodiesRead, long readerState, long headers, long bodies) {}

    static long bytesFor(int ringBytes) {
        return RINGS + 2 * new PairLayout(0, ringBytes).directionBytes();
    }

    private long directionBytes() {
        return (long) headerBytes() + ringBytes + maxFrameBytes() + LINE;
    }

    int headerBytes() {
        return ringBytes / 4;
    }

    int maxFrameBytes() {
        return Math.min(ringBytes / 4 + LINE, LARGEST_FRAME);
    }

    Direction writtenBy(int side) {
        long progress = address + 2L * LINE + side * 4L * LINE;
        long headers = address + RINGS + side * directionBytes();
        long mailbox = address + (long) side * (LINE / 2);
        return new Direction(
                mailbox, progress, progress + Integer.BYTES, progress + 2L * LINE, headers, headers + headerBytes());
    }

    static int getAndSet(long address, int value) {
        return (int) INT.getAndSet(ALL, address, value);
    }
}
