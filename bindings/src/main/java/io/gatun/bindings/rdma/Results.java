package io.gatun.bindings.rdma;

import io.gatun.bindings.linux.CFunction;
import io.gatun.bindings.linux.Errno;
import io.gatun.bindings.linux.ErrnoException;

/** The ways in which the RDMA libraries report failure. */
final class Results {
    private Results() {}

    /** For a function that fails with NULL and {@code errno}. */
    static long pointer(CFunction function, long a, long b, long c, long d, long e) {
        long result = function.invoke(a, b, c, d, e, 0);
        if (result == 0) {
            throw new ErrnoException(function.name(), Errno.last());
        }
        return result;
    }

    static long pointer(CFunction function, long argument) {
        return pointer(function, argument, 0, 0, 0, 0);
    }

    /** For a function that is documented to return an error number. Some providers negate it, or return -1. */
    static void status(CFunction function, long a, long b, long c) {
        int result = (int) function.invoke(a, b, c, 0, 0, 0);
        if (result != 0) {
            throw new ErrnoException(function.name(), result == -1 ? Errno.last() : Math.abs(result));
        }
    }

    /** For a function that takes an event from a non-blocking descriptor. Returns false if there was none. */
    static boolean event(CFunction function, long a, long b, long c) {
        long result = function.attempt(a, b, c);
        return result != -Errno.EAGAIN && function.check(result) == 0;
    }

    /** For a function that returns nothing. */
    static void none(CFunction function, long a, long b) {
        function.invoke(a, b, 0, 0, 0, 0);
    }
}
