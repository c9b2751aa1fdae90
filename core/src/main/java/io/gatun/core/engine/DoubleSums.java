package io.gatun.core.engine;

import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;

/**
 * Adds doubles into mapped memory where they lie, which is the commonest accumulate. The general kernels copy the memory
 * out and back, since the compiler makes no SIMD code for doubles in a segment; for a buffer and an array it does.
 */
final class DoubleSums {
    static final long LEAST_BYTES = 128;

    private static final int PIECE = 4096;

    /** A buffer cannot span the address space, so it shows the stretch of this length that was last used. */
    private static final long STRETCH = 1L << 30;

    private final double[] operands = new double[PIECE / Double.BYTES];
    private final MemorySegment operandMemory = MemorySegment.ofArray(operands);
    private long start;
    private DoubleBuffer stretch = stretchAt(0);

    private static DoubleBuffer stretchAt(long address) {
        return RawMemory.ALL
                .asSlice(address, STRETCH + PIECE)
                .asByteBuffer()
                .order(ByteOrder.nativeOrder())
                .asDoubleBuffer();
    }

    /** Takes an aligned address. */
    void add(long address, MemorySegment data, long offset, long bytes) {
        for (long done = 0; done < bytes; done += PIECE) {
            long at = address + done;
            if ((at & -STRETCH) != start) {
                start = at & -STRETCH;
                stretch = stretchAt(start);
            }
            int length = (int) Math.min(PIECE, bytes - done);
            Datatype.BYTE.pack(data, offset, done, operandMemory, 0, length);
            add(stretch, (int) (at - start) / Double.BYTES, operands, length / Double.BYTES);
        }
    }

    private static void add(DoubleBuffer sums, int first, double[] operands, int count) {
        for (int i = 0; i < count; i++) {
            sums.put(first + i, sums.get(first + i) + operands[i]);
        }
    }
}
