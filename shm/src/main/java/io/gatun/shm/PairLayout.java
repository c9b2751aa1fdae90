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
 *  128  how far side 1 has read ring 0          256  whether side 1 wants a knock
 *  384  how far side 0 has read ring 1          512  whether side 0 wants a knock
 * 4096  ring 0, then room for a frame to run past its end; then the same for ring 1
 * </pre>
 *
 * @param address where this process has mapped it
 * @param ringBytes a power of two
 */
record PairLayout(long address, int ringBytes) {
    static final int LINE = BitUtil.CACHE_LINE_LENGTH;
    static final int SMALLEST_RING = 512;
    static final int LARGEST_RING = 16 * 1024 * 1024;

    /** A frame starts with one word, which is written last. */
    static final int HEADER = Integer.BYTES;

    private static final VarHandle INT = ValueLayout.JAVA_INT.varHandle();
    private static final int LARGEST_STRIDE = 32 * 1024 + LINE;
    private static final long RINGS = 4096;

    static boolean isRingSize(long bytes) {
        return bytes >= SMALLEST_RING && bytes <= LARGEST_RING && BitUtil.isPowerOfTwo(bytes);
    }

    static long bytesFor(int ringBytes) {
        return RINGS + 2L * (ringBytes + maxStride(ringBytes));
    }

    private static int maxStride(int ringBytes) {
        return Math.min(ringBytes / 4, LARGEST_STRIDE);
    }

    int maxFrameBytes() {
        return maxStride(ringBytes) - HEADER;
    }

    long mailbox(int writer) {
        return address + (long) writer * (LINE / 2);
    }

    long readPosition(int writer) {
        return address + 2L * LINE + writer * 4L * LINE;
    }

    long readerState(int writer) {
        return readPosition(writer) + 2L * LINE;
    }

    long ring(int writer) {
        return address + RINGS + (long) writer * (ringBytes + maxStride(ringBytes));
    }

    static int getAcquire(long address) {
        return (int) INT.getAcquire(ALL, address);
    }

    static void setRelease(long address, int value) {
        INT.setRelease(ALL, address, value);
    }

    static int getAndSet(long address, int value) {
        return (int) INT.getAndSet(ALL, address, value);
    }
}
