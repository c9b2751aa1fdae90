package mpi;

import io.gatun.collectives.Blocks;
import io.gatun.facade.Arguments;
import io.gatun.facade.BlocksCache;
import io.gatun.facade.JavaMemory;
import org.jspecify.annotations.Nullable;

/** What a collective sends, or what it receives. A communicator reuses its two, so that a call allocates nothing. */
final class Side {
    private static final int[] NO_BLOCKS = {};

    private final BlocksCache cache = new BlocksCache();
    private @Nullable Object buffer;
    private int offset;
    int count;
    private int @Nullable [] counts;
    private int @Nullable [] displacements;

    /** Null where this rank does not use the side, which programs then fill with anything. */
    private @Nullable Datatype type;

    private boolean used;
    boolean uneven;
    JavaMemory memory = JavaMemory.NONE;
    private int blockCount;

    void set(@Nullable Object buffer, int offset, int count, Datatype type) {
        this.buffer = buffer;
        this.offset = offset;
        this.count = count;
        this.type = type;
        used = true;
        uneven = false;
    }

    void set(@Nullable Object buffer, int offset, int[] counts, int[] displacements, Datatype type) {
        set(buffer, offset, 0, type);
        this.counts = counts;
        this.displacements = displacements;
        uneven = true;
    }

    /** Lets go of the arguments, and marks the side as not used. */
    void clear() {
        buffer = null;
        type = null;
        counts = null;
        displacements = null;
        memory = JavaMemory.NONE;
        used = false;
    }

    Datatype type() {
        return used ? MPIException.ifNull(type, "the datatype") : MPI.BYTE;
    }

    boolean isEncoded() {
        return Items.isEncoded(buffer, type());
    }

    /** Sends from a copy if the call receives into the same array. Of a single block, only that is copied. */
    void keepApartFrom(Side receiving, boolean hasManyBlocks) {
        if (hasManyBlocks) {
            buffer = Buffers.apart(buffer, receiving.buffer);
        } else if (Buffers.areSame(buffer, receiving.buffer)) {
            Datatype own = type();
            set(new Items(buffer, offset, count, own).gather(), 0, count * own.Size(), new Datatype(own.element));
        }
    }

    void open(int blocks) {
        blockCount = blocks;
        if (used) {
            memory = uneven
                    ? Buffers.whole(buffer, type())
                    : Buffers.memory(buffer, offset, (long) count * blocks, type());
        }
    }

    long start() {
        return Buffers.start(memory, offset, type());
    }

    Blocks blocks() {
        return used
                ? cache.of(
                        Arguments.first(counts, blockCount, "counts"),
                        Arguments.first(displacements, blockCount, "displacements"),
                        type().layout)
                : cache.of(NO_BLOCKS, NO_BLOCKS, type().layout);
    }

    Items block(int rank) {
        Items all = new Items(buffer, offset, count, type());
        return uneven
                ? all.block(
                        Arguments.first(displacements, rank + 1, "displacements")[rank],
                        Arguments.first(counts, rank + 1, "counts")[rank])
                : all.block((long) rank * count, count);
    }
}
