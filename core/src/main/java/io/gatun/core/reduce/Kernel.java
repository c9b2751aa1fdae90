package io.gatun.core.reduce;

import java.lang.foreign.MemorySegment;

/** A running result of up to one chunk, into which operands are folded from the right. */
abstract class Kernel {
    static final int CHUNK_BYTES = 4096;

    abstract void load(MemorySegment data, long offset, long bytes);

    /** Takes a private copy of the next operand. */
    abstract void read(MemorySegment data, long offset, long bytes);

    /** Folds in the operand that was read. */
    abstract void fold(long bytes);

    void combine(MemorySegment data, long offset, long bytes) {
        read(data, offset, bytes);
        fold(bytes);
    }

    abstract void store(MemorySegment data, long offset, long bytes);
}
