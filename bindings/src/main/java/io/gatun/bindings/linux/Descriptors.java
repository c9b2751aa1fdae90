package io.gatun.bindings.linux;

import io.gatun.bindings.generated.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Calls that work on any file descriptor. Any thread may call. */
public final class Descriptors {
    /** Returned where a non-blocking call could do nothing yet. */
    public static final int WOULD_BLOCK = -1;
    /** Returned where the other end has closed or died. */
    public static final int END_OF_STREAM = -2;

    static final CFunction FCNTL = CFunction.returningInt("fcntl");
    static final CFunction READ = CFunction.returningLong("read");
    static final CFunction WRITE = CFunction.returningLong("write");
    private static final CFunction CLOSE = CFunction.returningInt("close");

    private Descriptors() {}

    public static void close(int descriptor) {
        // Linux frees the descriptor even when close is interrupted, so a retry could close another thread's.
        if (CLOSE.invoke(descriptor, 0, 0, 0, 0, 0) == -1 && Errno.last() != Errno.EINTR) {
            throw new ErrnoException("close", Errno.last());
        }
    }

    /** Reads into any non-empty segment. Returns the count, {@link #WOULD_BLOCK} or {@link #END_OF_STREAM}. */
    public static int read(int descriptor, MemorySegment into) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(into.byteSize());
            int count = outcome(READ, READ.attempt(descriptor, buffer.address(), buffer.byteSize()));
            if (count > 0) {
                MemorySegment.copy(buffer, 0, into, 0, count);
            }
            return count == 0 ? END_OF_STREAM : count;
        }
    }

    public static void setNonBlocking(int descriptor) {
        FCNTL.call(descriptor, Libc.F_SETFL(), FCNTL.call(descriptor, Libc.F_GETFL(), 0) | Libc.O_NONBLOCK());
    }

    /** Keeps an inherited descriptor from child processes. Those made by this package already are. */
    public static void setCloseOnExec(int descriptor) {
        FCNTL.call(descriptor, Libc.F_SETFD(), Libc.FD_CLOEXEC());
    }

    /** Turns what {@link CFunction#attempt} returned into a count, one of this class's constants or an exception. */
    static int outcome(CFunction function, long result) {
        if (result == -Errno.EAGAIN) {
            return WOULD_BLOCK;
        }
        if (result == -Errno.EPIPE || result == -Errno.ECONNRESET) {
            return END_OF_STREAM;
        }
        return (int) function.check(result);
    }
}
