package io.gatun.benchmarks.rank;

/** Where a benchmark's buffers live. */
public enum Memory {
    /** From {@code Gatun.newArena} or {@code MPI.newDoubleBuffer}. */
    LIBRARY,
    /** From {@code ByteBuffer.allocateDirect}. */
    NATIVE,
    /** A {@code double[]}. */
    HEAP
}
