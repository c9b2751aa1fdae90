package io.gatun.core;

import java.lang.foreign.MemorySegment;

/**
 * Lends buffers to a {@link Borrower}, one at a time. It counts as done until started, and then once the buffer may be
 * written again. One thread at a time.
 *
 * <p>A borrower on this node reads library memory in place, until it releases it. Anything else is copied. Loans match
 * only borrowers, by rank and tag and in order, as messages match receives.
 */
public interface Lender extends Request {
    /** The previous loan must have ended. */
    void start(MemorySegment data, int to, int tag);
}
