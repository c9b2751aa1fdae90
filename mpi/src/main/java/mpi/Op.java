package mpi;

import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/** The operation of a reduction: one of {@link MPI}'s constants, or a {@link UserFunction}. Thread-safe. */
public final class Op implements Freeable {
    /** The function is handed the datatype of the call, so each datatype needs an operation of its own. */
    private record Bound(Datatype type, io.gatun.core.reduce.Op op) {}

    private final String name;
    private final boolean commutative;
    private final io.gatun.core.reduce.@Nullable Op builtIn;
    private @Nullable UserFunction function;

    /** Weak, so that it keeps no datatype alive. */
    private WeakReference<@Nullable Bound> lastUsed = new WeakReference<>(null);

    private boolean freed;

    /** A predefined operation; those that only windows take have no reduction. */
    Op(String name, io.gatun.core.reduce.@Nullable Op builtIn) {
        this.name = name;
        this.builtIn = builtIn;
        commutative = true;
    }

    public Op(UserFunction function, boolean commute) {
        this.function = function;
        name = "an operation without a function";
        builtIn = null;
        commutative = commute;
    }

    /** What reduces elements of {@code type} with {@code op}. */
    static io.gatun.core.reduce.Op reducing(@Nullable Op op, Datatype type) {
        var predefined = op == null ? null : op.builtIn;
        return predefined != null
                ? predefined
                : Failure.required(op == null || op.freed ? null : op, MPI.ERR_OP, "the operation")
                        .boundTo(type);
    }

    private io.gatun.core.reduce.Op boundTo(Datatype type) {
        Bound bound = lastUsed.get();
        if (bound == null || !bound.type.equals(type)) {
            bound = new Bound(type, bind(type));
            lastUsed = new WeakReference<>(bound);
        }
        return bound.op;
    }

    private io.gatun.core.reduce.Op bind(Datatype type) {
        UserFunction work = function;
        if (work == null) {
            throw new Failure(MPI.ERR_OP, name + " cannot be used in a reduction");
        }
        boolean takesBuffers = type.primitive.carrier() != boolean.class && work.takesBuffers();
        io.gatun.core.reduce.Op.Combiner combiner = (left, right, count, layout) -> {
            long origin = Math.max(0, -layout.spanStart(count));
            long bytes = Math.max(layout.spanEnd(count), count * layout.extent());
            MemorySegment in = left.asSlice(origin, bytes);
            MemorySegment inOut = right.asSlice(origin, bytes);
            try {
                if (takesBuffers) {
                    work.callWithBuffers(in, inOut, (int) count, type);
                } else {
                    work.callWithArrays(in, inOut, (int) count, type);
                }
            } catch (MPIException e) {
                throw new Failure(MPI.ERR_OP, e.toString(), e);
            }
        };
        return commutative ? io.gatun.core.reduce.Op.commutative(combiner) : io.gatun.core.reduce.Op.ordered(combiner);
    }

    public boolean isCommutative() {
        return commutative;
    }

    @Override
    public void free() throws MPIException {
        Errors.WORLD.run(() -> {
            if (function == null && !freed) {
                throw new Failure(MPI.ERR_OP, name + " cannot be freed");
            }
            freed = true;
            function = null;
            lastUsed.clear();
        });
    }

    public boolean isNull() {
        return freed;
    }
}
