package io.gatun.bindings.rdma;

import io.gatun.bindings.linux.CFunction;
import io.gatun.bindings.linux.Errno;
import io.gatun.bindings.linux.ErrnoException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.ref.Reference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Calls an RDMA library's functions by name, and knows the ways in which they report failure. An argument is a number, or
 * a segment that stays alive during the call. Missing arguments are 0.
 */
final class Library {
    private final SymbolLookup symbols;
    private final Map<String, CFunction> functions = new ConcurrentHashMap<>();

    Library(SymbolLookup symbols) {
        this.symbols = symbols;
    }

    /** Returns the whole register, which means nothing if the function returns nothing. */
    long invoke(String name, Object... arguments) {
        long[] all = new long[6];
        for (int i = 0; i < arguments.length; i++) {
            all[i] = arguments[i] instanceof MemorySegment memory
                    ? memory.address()
                    : ((Number) arguments[i]).longValue();
        }
        CFunction function = functions.computeIfAbsent(name, _ -> CFunction.returningLong(symbols, name));
        try {
            return function.invoke(all[0], all[1], all[2], all[3], all[4], all[5]);
        } finally {
            Reference.reachabilityFence(arguments);
        }
    }

    /** For a function that fails with NULL and {@code errno}. */
    long pointer(String name, Object... arguments) {
        long result = invoke(name, arguments);
        if (result == 0) {
            throw new ErrnoException(name, Errno.last());
        }
        return result;
    }

    /** For a function that fails with -1 and {@code errno}, or with an error number, which some providers negate. */
    void status(String name, Object... arguments) {
        int result = (int) invoke(name, arguments);
        if (result != 0) {
            throw new ErrnoException(name, result == -1 ? Errno.last() : Math.abs(result));
        }
    }

    /** For a function that takes an event from a non-blocking descriptor. Returns false if there was none. */
    boolean event(String name, Object... arguments) {
        while ((int) invoke(name, arguments) != 0) {
            int errno = Errno.last();
            if (errno == Errno.EAGAIN) {
                return false;
            } else if (errno != Errno.EINTR) {
                throw new ErrnoException(name, errno);
            }
        }
        return true;
    }
}
