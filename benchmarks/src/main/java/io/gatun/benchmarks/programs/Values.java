package io.gatun.benchmarks.programs;

import io.gatun.benchmarks.rank.Memory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import mpi.MPI;

/** Doubles in an array or in a byte buffer, reached as a program reaches them. */
final class Values {
    private static final int LINE = 64 / Double.BYTES;

    /** Not a constant, so that no compiler can drop the work of {@link #touch}. */
    private static volatile double zero;

    /** What a call gets. */
    final Object message;

    Values(Memory memory, int count) {
        int bytes = Math.multiplyExact(count, Double.BYTES);
        message = switch (memory) {
            case LIBRARY -> MPI.newByteBuffer(bytes);
            case NATIVE -> ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
            case HEAP -> new double[count];
        };
    }

    double get(int i) {
        return message instanceof double[] array ? array[i] : ((ByteBuffer) message).getDouble(i * Double.BYTES);
    }

    void put(int i, double value) {
        if (message instanceof double[] array) {
            array[i] = value;
        } else {
            ((ByteBuffer) message).putDouble(i * Double.BYTES, value);
        }
    }

    /** Sets the first {@code count} elements to {@code first}, {@code first + step} and so on. */
    void fill(int count, double first, double step) {
        for (int i = 0; i < count; i++) {
            put(i, first + step * i);
        }
    }

    /** Reads and writes every cache line of the first {@code count} elements, leaving their values as they are. */
    void touch(int count) {
        double nothing = zero;
        for (int i = 0; i < count; i += LINE) {
            put(i, get(i) + nothing);
        }
    }
}
