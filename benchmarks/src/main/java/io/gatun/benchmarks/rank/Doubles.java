package io.gatun.benchmarks.rank;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;

/**
 * A buffer in the forms that the APIs take.
 *
 * @param message what a blocking call of the mpi package gets: the whole array if there is one, else the buffer
 */
public record Doubles(MemorySegment segment, DoubleBuffer buffer, Object message) {
    public static final int PAGE = 4096;
    private static final int LINE = 64 / Double.BYTES;

    /** Not a constant, so that no compiler can drop the work of {@link #touch}. */
    private static volatile double zero;

    public static Doubles of(MemorySegment segment) {
        DoubleBuffer buffer =
                segment.asByteBuffer().order(ByteOrder.nativeOrder()).asDoubleBuffer();
        return new Doubles(segment, buffer, buffer);
    }

    public static Doubles of(DoubleBuffer buffer) {
        return new Doubles(MemorySegment.ofBuffer(buffer), buffer, buffer);
    }

    static Doubles allocate(Api api, Memory memory, int count) {
        return switch (memory) {
            case LIBRARY -> api.allocate(count);
            case NATIVE ->
                of(ByteBuffer.allocateDirect(Math.toIntExact((long) count * Double.BYTES + 2 * PAGE))
                        .alignedSlice(PAGE)
                        .order(ByteOrder.nativeOrder())
                        .asDoubleBuffer());
            case HEAP -> {
                double[] array = new double[count];
                yield new Doubles(MemorySegment.ofArray(array), DoubleBuffer.wrap(array), array);
            }
        };
    }

    /** A view of the elements from {@code at} on. */
    public Doubles from(int at) {
        if (at == 0) {
            return this;
        }
        DoubleBuffer rest = buffer.slice(at, buffer.capacity() - at);
        return new Doubles(segment.asSlice((long) at * Double.BYTES), rest, rest);
    }

    /** Reads and writes every cache line of the first {@code count} elements, leaving their values as they are. */
    public void touch(int count) {
        if (buffer.hasArray()) {
            touch(buffer.array(), buffer.arrayOffset(), count, zero);
        } else {
            touch(buffer, count, zero);
        }
    }

    private static void touch(double[] array, int at, int count, double nothing) {
        for (int i = at; i < at + count; i += LINE) {
            array[i] += nothing;
        }
    }

    /** Not through the segment, whose accessors move each double through an integer register, unlike C's loop. */
    private static void touch(DoubleBuffer buffer, int count, double nothing) {
        int lines = Math.ceilDiv(count, LINE);
        for (int line = 0; line < lines; line++) {
            buffer.put(line * LINE, buffer.get(line * LINE) + nothing);
        }
    }
}
