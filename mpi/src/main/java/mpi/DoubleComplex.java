package mpi;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;

/** A view of one {@link MPI#DOUBLE_COMPLEX}; an index counts complex numbers. As thread-safe as its buffer. */
public final class DoubleComplex {
    private final DoubleBuffer parts;
    private final int real;

    private DoubleComplex(DoubleBuffer parts, int real) {
        this.parts = parts;
        this.real = real;
    }

    public static DoubleComplex get(DoubleBuffer buffer) {
        return get(buffer, 0);
    }

    public static DoubleComplex get(DoubleBuffer buffer, int index) {
        return new DoubleComplex(buffer, 2 * index);
    }

    public static DoubleComplex get(double[] array) {
        return get(array, 0);
    }

    public static DoubleComplex get(double[] array, int index) {
        return get(DoubleBuffer.wrap(array), index);
    }

    public static DoubleComplex get(ByteBuffer buffer) {
        return get(buffer, 0);
    }

    public static DoubleComplex get(ByteBuffer buffer, int index) {
        return get(buffer.asDoubleBuffer(), index);
    }

    public double getReal() {
        return parts.get(real);
    }

    public double getImag() {
        return parts.get(real + 1);
    }

    public void putReal(double value) {
        parts.put(real, value);
    }

    public void putImag(double value) {
        parts.put(real + 1, value);
    }

    /** The buffer from this number on. */
    public DoubleBuffer getBuffer() {
        return real == 0 ? parts : MPI.slice(parts, real);
    }
}
