package mpi;

import io.gatun.facade.JavaMemory;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/** The operation of a reduction: one of {@link MPI}'s constants, or a {@link User_function}. Thread-safe. */
public class Op {
    /** A function as an operation on elements of {@code layout}, each of which is {@code items} of {@code type}. */
    record Bound(Datatype type, int items, io.gatun.core.data.Datatype layout, io.gatun.core.reduce.Op op) {}

    /** The number that the constructor was given, or -1. Nothing reads it. */
    public int opCode;

    final io.gatun.core.reduce.@Nullable Op builtIn;
    private final @Nullable User_function function;
    private final boolean commutative;

    /** Weak, so that it keeps no datatype alive. */
    private WeakReference<@Nullable Bound> lastUsed = new WeakReference<>(null);

    Op(io.gatun.core.reduce.Op builtIn) {
        this.builtIn = builtIn;
        function = null;
        commutative = true;
        opCode = MPI.UNDEFINED;
    }

    public Op(User_function function, boolean commute) {
        this(function, commute, MPI.UNDEFINED);
    }

    public Op(User_function function, boolean commute, int opCode) {
        this.function = MPIException.ifNull(function, "the function");
        this.opCode = opCode;
        builtIn = null;
        commutative = commute;
    }

    User_function functionFor(Datatype type) {
        if (function == null) {
            throw new MPIException(builtIn + " is not defined for " + type + "; make an Op of a User_function");
        }
        return function;
    }

    /**
     * MPJ Express hands a function the whole vector, and programs rely on that. So the vector becomes one element, which
     * no algorithm splits.
     */
    Bound boundTo(Datatype type, int items) {
        Bound bound = lastUsed.get();
        if (bound == null || !bound.type.equals(type) || bound.items != items) {
            User_function work = functionFor(type);
            if (work instanceof Maxloc || work instanceof Minloc) {
                // A wrong datatype must fail on every rank, and not only on those that combine.
                work.Call(type.element.newArray(2), 0, type.element.newArray(2), 0, 1, type);
            }
            io.gatun.core.reduce.Op.Combiner combiner =
                    (left, right, count, _) -> combine(work, left, right, Math.toIntExact(count * items), type);
            bound = new Bound(
                    type,
                    items,
                    type.layout.contiguous(items),
                    commutative
                            ? io.gatun.core.reduce.Op.commutative(combiner)
                            : io.gatun.core.reduce.Op.ordered(combiner));
            lastUsed = new WeakReference<>(bound);
        }
        return bound;
    }

    private static void combine(User_function work, MemorySegment left, MemorySegment right, int count, Datatype type) {
        int origin = type.reachBelow(count);
        int length = origin + type.reachAbove(count);
        Object out = JavaMemory.filled(type.element.newArray(length), right);
        work.Call(JavaMemory.filled(type.element.newArray(length), left), origin, out, origin, count, type);
        right.copyFrom(JavaMemory.of(out).segment());
    }

    /** Does nothing: the collector frees an operation. */
    public void free() {}

    /** As {@link #free()}. */
    @Override
    @SuppressWarnings({"removal", "Finalize"}) // Programs call it, and the JVM ignores an empty one.
    public void finalize() {}
}
