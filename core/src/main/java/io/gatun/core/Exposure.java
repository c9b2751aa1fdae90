package io.gatun.core;

import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Update;
import java.lang.foreign.MemorySegment;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Memory of each rank of a {@link Channel} that the others read, write and update without its help. Any thread may call.
 *
 * <p>A place is a rank and a byte offset {@code at} in its memory, where the data is laid out as {@code atType}. The
 * accesses that one rank makes to another take effect in the order of the calls. An access owns its buffers until {@link
 * #flushLocal}, and has taken effect after {@link #flush}, which also throws any failure that came too late for the call.
 * A rank's own loads and stores are ordered with them by signals, messages and fences. Accumulates, signals and the operations on one word are atomic with each other, element by element.
 *
 * <p>Waits ignore interrupts unless they say otherwise. Inside {@link Steps} no method may be used that waits or returns
 * a remote value, and results cannot go to confined memory. Everything fails once a rank has died.
 *
 * <p>One that is unreachable is closed once all ranks have closed or dropped theirs, unless {@link #memoryOf} has given
 * another rank's memory.
 */
public interface Exposure extends AutoCloseable {
    /** What this rank passed to {@link Channel#expose}. */
    MemorySegment memory();

    /** The size of a rank's {@link #memory()}. */
    long byteSize(int rank);

    /**
     * A rank's memory for plain loads and stores, or null unless it is this rank's, or library memory on this node. The
     * segment is closed when either rank closes the exposure.
     */
    @Nullable
    MemorySegment memoryOf(int rank);

    /**
     * Adds memory to an exposure from {@link Channel#exposeDynamic}, and returns the offset at which others find it: the
     * first multiple of 8 past all that this rank has ever attached.
     */
    long attach(MemorySegment memory);

    /** Takes what {@link #attach} returned. */
    void detach(long at);

    void put(MemorySegment data, long offset, long count, Datatype type, int rank, long at, Datatype atType);

    default void put(MemorySegment data, int rank, long at) {
        put(data, 0, data.byteSize(), Datatype.BYTE, rank, at, Datatype.BYTE);
    }

    void get(MemorySegment result, long offset, long count, Datatype type, int rank, long at, Datatype atType);

    default void get(MemorySegment result, int rank, long at) {
        get(result, 0, result.byteSize(), Datatype.BYTE, rank, at, Datatype.BYTE);
    }

    /** Combines data into a rank's memory. Both types are made of one and the same kind of value. */
    void accumulate(
            MemorySegment data,
            long offset,
            long count,
            Datatype type,
            int rank,
            long at,
            Datatype atType,
            Update update);

    /**
     * As {@link #accumulate}, and fetches what was there before. {@code count} refers to {@code resultType}; the data has
     * as many values, and is ignored with {@link Update#NONE}.
     */
    void getAccumulate(
            MemorySegment result,
            long resultOffset,
            long count,
            Datatype resultType,
            MemorySegment data,
            long offset,
            Datatype type,
            int rank,
            long at,
            Datatype atType,
            Update update);

    /** Updates a long, waits, and returns the value that it had. */
    long getAndUpdate(int rank, long at, Update update, long operand);

    default long fetchAdd(int rank, long at, long addend) {
        return getAndUpdate(rank, at, Update.SUM, addend);
    }

    /**
     * Sets one element of up to 8 bytes if it has the expected bits, waits, and returns the bits that it had. A narrower
     * element is the low end of each long.
     */
    long compareSwap(int rank, long at, Datatype atType, long expected, long value);

    default long compareSwap(int rank, long at, long expected, long value) {
        return compareSwap(rank, at, Datatype.LONG, expected, value);
    }

    /** Adds to a long, after all of this rank's earlier accesses to that rank, and wakes whoever waits for it. */
    void signal(int rank, long at, long addend);

    default void putWithSignal(MemorySegment data, int rank, long at, long signalAt, long addend) {
        put(data, rank, at);
        signal(rank, signalAt, addend);
    }

    /**
     * Whether a long in this rank's memory is at least {@code value}. If so, what came before the signals is visible.
     * Throws if it never will be, because rank {@code from} has left; that may be {@link Channel#ANY_SOURCE}. It makes no
     * progress, so it suits {@link Steps}.
     */
    boolean reached(int from, long at, long value);

    /** Waits until {@link #reached} holds. An interrupt ends the wait. */
    void awaitSignal(int from, long at, long value);

    /** Reads a long of any rank until the condition holds, at intervals that grow to 4 ms, and returns it. */
    long awaitValue(int rank, long at, LongPredicate condition);

    /** Waits until this rank's accesses to a rank have taken effect. */
    void flush(int rank);

    void flushAll();

    /** Waits until the buffers of this rank's accesses to a rank are the caller's again, with their results. */
    void flushLocal(int rank);

    void flushLocalAll();

    /** As {@link #flush}, for the accesses so far. */
    Request startFlush(int rank);

    /** As {@link #flushLocal}, for the accesses so far. */
    Request startFlushLocal(int rank);

    /** Flushes and waits for all ranks to do the same, one thread of each. Then every rank's accesses have taken effect. */
    void fence();

    /**
     * Flushes and withdraws this rank's memory, without waiting for the others. Their later accesses to it fail, so
     * {@link #fence()} first unless they are known to have finished.
     */
    @Override
    void close();
}
