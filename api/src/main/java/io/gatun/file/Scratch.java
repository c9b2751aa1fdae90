package io.gatun.file;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;

/** Blocks of library memory that a file's calls borrow. Any thread may call. */
final class Scratch implements AutoCloseable {
    /** Fits a core's second-level cache together with the data that passes through it. */
    static final int BLOCK_BYTES = 256 * 1024;

    private static final long SMALLEST_BLOCK = 4096;

    private final Arena arena;
    private final Deque<MemorySegment> spare = new ArrayDeque<>();

    Scratch(Arena arena) {
        this.arena = arena;
    }

    /** Sizes are rounded up to powers of two, so that blocks fit again. */
    synchronized MemorySegment take(long least) {
        long bytes = Long.highestOneBit(2 * Math.max(least, SMALLEST_BLOCK) - 1);
        for (MemorySegment block : spare) {
            if (block.byteSize() == bytes) {
                spare.remove(block);
                return block;
            }
        }
        return arena.allocate(bytes);
    }

    synchronized void give(MemorySegment block) {
        spare.push(block);
    }

    @Override
    public void close() {
        arena.close();
    }
}
