package io.gatun.bindings.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/**
 * A C function of at most six integer or pointer arguments, looked up on first use. Any thread may call.
 *
 * <p>Linking a new shape of downcall spins classes and a stub, which a starting rank would pay for dozens of times.
 * On x86-64 and AArch64 Linux such arguments all travel in registers, and a function ignores those that it does not
 * take, so every function here shares one handle. Pointers are passed as addresses: the caller keeps their memory
 * alive. Once compiled, calls allocate nothing.
 */
public final class CFunction {
    private static final SymbolLookup LIBC = Linker.nativeLinker().defaultLookup();
    // Not marked variadic, which would spin seven more classes. For fcntl, open and ioctl that only leaves x86-64's %al
    // undefined, by which they decide whether to save vector registers that they never read.
    private static final MethodHandle DOWNCALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Errno.CAPTURE);

    static {
        if (Boolean.getBoolean("gatun.training")) {
            var _ = new LinkerShapes().link(0, 0, 0, 0);
        }
    }

    /** Lets a test fail calls. */
    public interface Faults {
        /** The error with which a call is to fail, by its name and its second argument, or 0 to make it. */
        int errnoOf(String function, long second);
    }

    private static volatile @Nullable Faults faults;

    private final SymbolLookup library;
    private final String name;
    private final boolean returnsInt;
    private @Nullable MemorySegment address; // Racing threads find the same immutable value.

    private CFunction(SymbolLookup library, String name, boolean returnsInt) {
        this.library = library;
        this.name = name;
        this.returnsInt = returnsInt;
    }

    /** A function of libc that returns an {@code int}. */
    public static CFunction returningInt(String name) {
        return returningInt(LIBC, name);
    }

    /** A function of libc that returns a {@code long}, a size or a pointer. */
    public static CFunction returningLong(String name) {
        return returningLong(LIBC, name);
    }

    /** A function that returns an {@code int} or nothing. */
    public static CFunction returningInt(SymbolLookup library, String name) {
        return new CFunction(library, name, true);
    }

    /** A function that returns a {@code long}, a size or a pointer. */
    public static CFunction returningLong(SymbolLookup library, String name) {
        return new CFunction(library, name, false);
    }

    /** For tests. It holds for the whole process, until it is called with null. */
    public static void inject(@Nullable Faults injected) {
        faults = injected;
    }

    public String name() {
        return name;
    }

    /** Calls once and returns the result as it is. {@link Errno#last()} then has {@code errno}. */
    public long invoke(long a, long b, long c, long d, long e, long f) {
        Faults injected = faults;
        int errno = injected == null ? 0 : injected.errnoOf(name, b);
        if (errno != 0) {
            Errno.setLast(errno);
            return -1;
        }
        MemorySegment target = address;
        if (target == null) {
            target = library.findOrThrow(name);
            address = target;
        }
        try {
            long result = (long) DOWNCALL.invokeExact(target, Errno.state(), a, b, c, d, e, f);
            return returnsInt ? (int) result : result;
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Calls a function that fails with -1, again after each {@code EINTR}. Returns its result, or {@code -errno}. */
    public long attempt(long a, long b, long c, long d, long e, long f) {
        while (true) {
            long result = invoke(a, b, c, d, e, f);
            if (result != -1) {
                return result;
            }
            int errno = Errno.last();
            if (errno != Errno.EINTR) {
                return -errno;
            }
        }
    }

    public long attempt(long a, long b, long c) {
        return attempt(a, b, c, 0, 0, 0);
    }

    /** As {@link #attempt}, but a failure throws {@link ErrnoException}. */
    public long call(long a, long b, long c, long d, long e, long f) {
        return check(attempt(a, b, c, d, e, f));
    }

    public long call(long a, long b, long c) {
        return call(a, b, c, 0, 0, 0);
    }

    /** Passes on what {@link #attempt} returned, or throws {@link ErrnoException} if that was a failure. */
    public long check(long result) {
        if (result < 0) {
            throw new ErrnoException(name, (int) -result);
        }
        return result;
    }
}
