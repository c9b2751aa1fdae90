package io.gatun.bindings.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.generated.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Descriptors that one thread or process makes readable to wake another. Any thread may call; nothing allocates. */
public final class EventFd {
    private static final CFunction EVENTFD = CFunction.returningInt("eventfd");
    private static final MemorySegment ONE = Arena.global().allocateFrom(JAVA_LONG, 1);
    private static final MemorySegment DISCARDED = Arena.global().allocate(JAVA_LONG);

    private EventFd() {}

    /** Returns a new non-blocking descriptor, which the caller closes. */
    public static int create() {
        return (int) EVENTFD.call(0, Libc.EFD_CLOEXEC() | Libc.EFD_NONBLOCK(), 0);
    }

    /** Makes the descriptor readable until it is drained. */
    public static void signal(int descriptor) {
        Descriptors.outcome(Descriptors.WRITE, Descriptors.WRITE.attempt(descriptor, ONE.address(), Long.BYTES));
    }

    /** Clears the descriptor, and returns whether it was signalled. */
    public static boolean drain(int descriptor) {
        long result = Descriptors.READ.attempt(descriptor, DISCARDED.address(), Long.BYTES);
        return Descriptors.outcome(Descriptors.READ, result) > 0;
    }
}
