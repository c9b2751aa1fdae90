package io.gatun.bindings.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.gatun.bindings.generated.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/**
 * A level-triggered set of descriptors, which it does not own. One thread at a time may wait and read the results, and
 * one thread at a time may change the set. No call allocates.
 */
public final class Epoll implements AutoCloseable {
    public static final int READABLE = Libc.EPOLLIN();
    public static final int WRITABLE = Libc.EPOLLOUT();

    private static final long EVENT_BYTES = Architecture.CURRENT.epollEventBytes();
    private static final long KEY_OFFSET = Architecture.CURRENT.epollDataOffset();
    private static final CFunction CREATE = CFunction.returningInt("epoll_create1");
    private static final CFunction CONTROL = CFunction.returningInt("epoll_ctl");
    private static final CFunction WAIT = CFunction.returningInt("epoll_wait");

    private final int capacity;
    private final MemorySegment ready;
    private final MemorySegment change;
    private int descriptor;

    /** {@code capacity} is the most events that one {@link #await} reports. */
    public Epoll(int capacity) {
        this.capacity = capacity;
        MemorySegment events = Arena.ofAuto().allocate((capacity + 1) * EVENT_BYTES, Long.BYTES);
        change = events.asSlice(0, EVENT_BYTES);
        ready = events.asSlice(EVENT_BYTES);
        descriptor = (int) CREATE.call(Libc.EPOLL_CLOEXEC(), 0, 0);
    }

    /** Readable while any member is ready, so that a {@link Poll} or another set can hold this one. */
    public int descriptor() {
        return descriptor;
    }

    public void add(int member, int events, long key) {
        control(Libc.EPOLL_CTL_ADD(), member, events, key);
    }

    public void modify(int member, int events, long key) {
        control(Libc.EPOLL_CTL_MOD(), member, events, key);
    }

    public void remove(int member) {
        control(Libc.EPOLL_CTL_DEL(), member, 0, 0);
    }

    /**
     * Returns how many members are ready: 0 after the timeout, or early after a signal.
     *
     * @param timeoutMillis 0 not to wait, negative for no limit
     */
    public int await(int timeoutMillis) {
        try {
            return Poll.readyCount(WAIT, WAIT.invoke(descriptor, ready.address(), capacity, timeoutMillis, 0, 0));
        } finally {
            Reference.reachabilityFence(ready);
        }
    }

    /** The key of a member that the last {@link #await} reported. */
    public long key(int index) {
        return ready.get(JAVA_LONG_UNALIGNED, index * EVENT_BYTES + KEY_OFFSET);
    }

    /** The events of a member that the last {@link #await} reported. */
    public int events(int index) {
        return ready.get(JAVA_INT, index * EVENT_BYTES);
    }

    @Override
    public void close() {
        if (descriptor >= 0) {
            Descriptors.close(descriptor);
            descriptor = -1;
        }
    }

    private void control(int operation, int member, int events, long key) {
        change.set(JAVA_INT, 0, events);
        change.set(JAVA_LONG_UNALIGNED, KEY_OFFSET, key);
        try {
            CONTROL.call(descriptor, operation, member, change.address(), 0, 0);
        } finally {
            Reference.reachabilityFence(change);
        }
    }
}
