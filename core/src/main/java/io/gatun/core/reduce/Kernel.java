package io.gatun.core.reduce;

import java.lang.foreign.MemorySegment;

/** A running result of up to one chunk, into which operands are folded from the right. */
abstract class Kernel {
    static final int CHUNK_BYTES = 8192;

    abstract void load(MemorySegment data, long offset, long bytes);

    abstract void combine(MemorySegment data, long offset, long bytes);

    abstract void store(MemorySegment data, long offset, long bytes);

    /** Folds operands of any length into the memory at an address, where it lies, or returns false if it cannot. */
    boolean update(long address, MemorySegment operands, long offset, long bytes) {
        return false;
    }
}
