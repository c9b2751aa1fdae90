package io.gatun.collectives;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Where each rank's block lies in a buffer when blocks differ: MPI's v and w forms. Immutable, so reuse it. */
public final class Blocks {
    /** In place of the null that a rank may pass for blocks that it does not use. */
    private static final Blocks ABSENT = of(new long[0], Datatype.BYTE);

    final long[] counts;
    final long[] offsets;
    final Datatype[] types;

    /** Where each block starts in the packed stream of them all, and last where that ends. */
    final long[] positions;

    /** Whether the blocks are their own packed stream. */
    final boolean packed;

    /** The {@link Elements} of each block, which a packed twin shares. */
    final byte[] elements;

    /** Those of all blocks together, which count as a mixed struct if they differ. */
    final int element;

    private final long spanStart;
    private final long spanEnd;
    private @Nullable Blocks packedTwin;

    private Blocks(long[] counts, long[] offsets, long offsetUnit, Datatype[] types, @Nullable Blocks original) {
        if (offsets.length != counts.length || types.length != counts.length) {
            throw new GatunException(
                    Kind.ARGUMENT,
                    "%d counts, %d displacements and %d datatypes do not describe the same number of blocks"
                            .formatted(counts.length, offsets.length, types.length));
        }
        this.counts = counts.clone();
        this.offsets = new long[counts.length];
        this.types = types;
        positions = new long[counts.length + 1];
        elements = original != null ? original.elements : new byte[counts.length];
        int all = Elements.ANY;
        boolean inOrder = true;
        long start = 0;
        long end = 0;
        for (int i = 0; i < counts.length; i++) {
            long count = this.counts[i];
            if (count < 0) {
                throw new GatunException(Kind.COUNT, "the count " + count + " of block " + i + " is negative");
            }
            try {
                long bytes = Math.multiplyExact(count, types[i].size());
                positions[i + 1] = Math.addExact(positions[i], bytes);
                if (bytes > 0) { // An empty block's displacement may be anything.
                    long offset = Math.multiplyExact(offsets[i], offsetUnit);
                    this.offsets[i] = offset;
                    if (original == null) {
                        elements[i] = (byte) Elements.of(types[i]);
                    }
                    all = Elements.join(all, elements[i]);
                    inOrder &= offset == positions[i] && types[i].isContiguous();
                    start = Math.min(start, Math.addExact(offset, types[i].spanStart(count)));
                    end = Math.max(end, Math.addExact(offset, types[i].spanEnd(count)));
                }
            } catch (ArithmeticException e) {
                throw new GatunException(Kind.COUNT, "block " + i + ", with a count of " + count + ", overflows", e);
            }
        }
        element = all == Elements.SEVERAL ? Elements.ANY : all;
        packed = inOrder;
        spanStart = start;
        spanEnd = end;
    }

    /** Blocks of {@code counts[i]} elements, one after the other. */
    public static Blocks of(long[] counts, Datatype type) {
        long[] displacements = new long[counts.length];
        for (int i = 1; i < counts.length; i++) {
            displacements[i] = displacements[i - 1] + counts[i - 1];
        }
        return of(counts, displacements, type);
    }

    /** Block {@code i} is {@code counts[i]} elements, and starts {@code displacements[i]} elements into the buffer. */
    public static Blocks of(long[] counts, long[] displacements, Datatype type) {
        Datatype[] types = new Datatype[counts.length];
        Arrays.fill(types, type);
        return new Blocks(counts, displacements, type.extent(), types, null);
    }

    /** Block {@code i} is {@code counts[i]} of {@code types[i]}, and starts {@code offsets[i]} bytes into the buffer. */
    public static Blocks of(long[] counts, long[] offsets, Datatype[] types) {
        return new Blocks(counts, offsets, 1, types.clone(), null);
    }

    public int size() {
        return counts.length;
    }

    static Blocks orAbsent(@Nullable Blocks blocks) {
        return blocks == null ? ABSENT : blocks;
    }

    /** Checks that there are {@code used} blocks, and that all suit {@code data} and lie inside it. */
    void checkFits(MemorySegment data, long offset, int used) {
        if (equals(ABSENT)) {
            throw new GatunException(Kind.ARGUMENT, "this rank uses its blocks, so they must not be null");
        }
        if (used != size()) {
            throw new GatunException(Kind.ARGUMENT, "the call needs " + used + " blocks, but got " + size());
        }
        if (Datatype.isTypedArray(data) || offset < -spanStart || spanEnd > data.byteSize() - offset) {
            for (int i = 0; i < used; i++) {
                if (positions[i + 1] > positions[i]) {
                    types[i].checkFits(data, offset + offsets[i], counts[i]);
                }
            }
        }
    }

    void checkOneType() {
        for (Datatype type : types) {
            if (!type.equals(types[0])) {
                throw new GatunException(Kind.TYPE, "a reduction cannot mix blocks of " + types[0] + " and " + type);
            }
        }
    }

    /** Blocks of the same sizes in bytes, one after the other. */
    Blocks packedTwin() {
        Blocks twin = packedTwin;
        if (twin == null) {
            long[] bytes = new long[size()];
            Arrays.setAll(bytes, i -> positions[i + 1] - positions[i]);
            Datatype[] plain = new Datatype[size()];
            Arrays.fill(plain, Datatype.BYTE);
            twin = new Blocks(bytes, Arrays.copyOf(positions, size()), 1, plain, this);
            packedTwin = twin;
        }
        return twin;
    }
}
