package io.gatun.core.reduce;

import io.gatun.core.data.Datatype;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Lays operands out as a user's operation expects them, in private memory, so that it never sees a peer's. */
final class UserKernel extends Kernel {
    private static final long MOST_KEPT_BYTES = 1 << 20;

    private Op.@Nullable Combiner combiner;
    private Datatype type = Datatype.BYTE;
    private MemorySegment result = MemorySegment.NULL;
    private MemorySegment operand = MemorySegment.NULL;
    private long count;
    private long origin;

    UserKernel select(Op.Combiner combiner, Datatype type) {
        this.combiner = combiner;
        this.type = type;
        return this;
    }

    void release() {
        combiner = null;
        type = Datatype.BYTE;
        if (result.byteSize() > MOST_KEPT_BYTES) {
            result = MemorySegment.NULL;
            operand = MemorySegment.NULL;
        }
    }

    @Override
    void load(MemorySegment data, long offset, long bytes) {
        count = bytes / Math.max(1, type.size());
        origin = Math.max(0, -type.spanStart(count));
        // The operation may touch the padding of the last element too.
        long needed = origin + Math.max(type.spanEnd(count), count * type.extent());
        if (needed > result.byteSize()) {
            Arena arena = Arena.ofAuto();
            result = arena.allocate(needed, Long.BYTES);
            operand = arena.allocate(needed, Long.BYTES);
        }
        type.unpack(result, origin, 0, data, offset, bytes);
    }

    @Override
    void combine(MemorySegment data, long offset, long bytes) {
        type.unpack(operand, origin, 0, data, offset, bytes);
        MemorySegment right = operand;
        Objects.requireNonNull(combiner).combine(result, right, count, type);
        operand = result;
        result = right;
    }

    @Override
    void store(MemorySegment data, long offset, long bytes) {
        type.pack(result, origin, 0, data, offset, bytes);
    }
}
