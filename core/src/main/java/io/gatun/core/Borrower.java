package io.gatun.core;

import java.lang.foreign.MemorySegment;

/**
 * Takes what a {@link Lender} lends, one buffer at a time. As a request it ends when the buffer is there. One thread at
 * a time. The memory stays the lender's, and may be read until it is released.
 */
public interface Borrower extends Request, AutoCloseable {
    /** Starts to wait for a loan. The previous one must have been released. */
    void start(int from, int tag);

    /** Waits for a loan, as {@link Channel#receive} does for a message, and returns its {@link #memory()}. */
    MemorySegment borrow(int from, int tag);

    /** The borrowed buffer, read-only. After {@link #release()} it shows whatever its owner puts there. */
    MemorySegment memory();

    /** Gives the buffer back. Does nothing if there is none. */
    void release();

    /** The same as {@link #release()}. */
    @Override
    default void close() {
        release();
    }
}
