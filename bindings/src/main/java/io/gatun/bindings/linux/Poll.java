package io.gatun.bindings.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.gatun.bindings.generated.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** Sleeps until one of a few descriptors is readable. For one thread at a time; it does not own the descriptors. */
public final class Poll {
    private static final CFunction POLL = CFunction.returningInt("poll");

    private final MemorySegment entries;
    private final int count;

    /** A negative descriptor is never ready. */
    public Poll(int... descriptors) {
        count = descriptors.length;
        entries = Arena.ofAuto().allocate(count * Structs.POLLFD_BYTES, Long.BYTES);
        for (int i = 0; i < count; i++) {
            entries.set(JAVA_INT, i * Structs.POLLFD_BYTES, descriptors[i]);
            entries.set(JAVA_SHORT, i * Structs.POLLFD_BYTES + Structs.POLL_EVENTS, (short) Libc.POLLIN());
        }
    }

    /**
     * Returns how many descriptors are ready: 0 after the timeout, or early after a signal. Allocates nothing.
     *
     * @param timeoutMillis negative for no limit
     */
    public int await(int timeoutMillis) {
        try {
            return readyCount(POLL, POLL.invoke(entries.address(), count, timeoutMillis, 0, 0, 0));
        } finally {
            Reference.reachabilityFence(entries);
        }
    }

    /** Whether the last {@link #await} found the descriptor at this position readable, hung up or failed. */
    public boolean isReady(int index) {
        return entries.get(JAVA_SHORT, index * Structs.POLLFD_BYTES + Structs.POLL_REVENTS) != 0;
    }

    /** An interrupted wait ends early, since a retry would restart its timeout. */
    static int readyCount(CFunction wait, long result) {
        if (result == -1 && Errno.last() != Errno.EINTR) {
            throw new ErrnoException(wait.name(), Errno.last());
        }
        return (int) Math.max(result, 0);
    }
}
