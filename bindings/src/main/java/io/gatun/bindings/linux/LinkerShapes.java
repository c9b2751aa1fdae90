package io.gatun.bindings.linux;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongBinaryOperator;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;

/**
 * The JDK's linker spins a class for each shape of method handle that it looks up. A start-up cache keeps such classes only
 * for lambdas, so the run that trains it links a lambda of each shape. {@code
 * -Djava.lang.invoke.MethodHandle.TRACE_RESOLVE=true} shows the shapes that are still spun.
 */
@SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // Only the signatures matter.
final class LinkerShapes {
    private interface Slices {
        Object of(long a, long b);

        Object of(long a, Object b);
    }

    private interface ByLength {
        Object of(Slices on, long a, long b);
    }

    private interface ByLayout {
        Object of(Slices on, long a, Object b);
    }

    private interface Check {
        void of(Object a, long b, Object c);
    }

    private interface Stub {
        long of(Object a, Object b, Object c, long d, long e, long f, long g, long h, long i);
    }

    private interface Lookup {
        Object of(Finder on, Object a, Object b, Object c);
    }

    private interface Call {
        long of(long a, long b, long c, long d, long e, long f, long g, long h);
    }

    private abstract static class Finder {
        abstract Object find(Object a, Object b, Object c);
    }

    List<Object> link(long a, long b, long c, long d) {
        return List.of(
                (ToLongFunction<Object>) _ -> 0,
                (LongFunction<Object>) _ -> "",
                (Consumer<Object>) _ -> {},
                (LongBinaryOperator) (_, _) -> 0,
                (LongSupplier) () -> a + b + c + d,
                (ByLength) Slices::of,
                (ByLayout) Slices::of,
                (Check) (_, _, _) -> {},
                (Stub) (_, _, _, _, _, _, _, _, _) -> 0,
                (Stub) (_, _, _, _, _, _, _, _, _) -> hashCode(),
                (Call) (_, _, _, _, _, _, _, _) -> hashCode(),
                (Lookup) Finder::find);
    }
}
