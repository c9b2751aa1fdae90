package io.gatun.core.data;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What every derived type is: a list of blocks, repeated at a stride. It owns its arrays. The counts and the types each
 * have one entry for every block, or one for them all.
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing compares parts.
record Parts(long[] offsets, long[] counts, Datatype[] types, long repeats, long stride) {
    Parts {
        if (repeats < 0) {
            throw new GatunException(Kind.COUNT, "the number of blocks, " + repeats + ", is negative");
        }
        for (long count : counts) {
            if (count < 0) {
                throw new GatunException(Kind.COUNT, "the block length " + count + " is negative");
            }
        }
    }

    static Parts repeating(Datatype type, long count, long repeats, long stride) {
        return new Parts(new long[1], new long[] {count}, new Datatype[] {type}, repeats, stride);
    }

    /** Copies a caller's arrays, of which {@code types} stands for {@code typed} blocks. */
    static Parts listing(long[] counts, long[] offsets, Datatype[] types, int typed) {
        if (offsets.length != counts.length || typed != counts.length) {
            throw new GatunException(
                    Kind.ARGUMENT,
                    "%d block lengths do not go with %d offsets and %d types"
                            .formatted(counts.length, offsets.length, typed));
        }
        int countsKept = Math.min(1, counts.length);
        int typesKept = countsKept;
        for (int i = 1; i < counts.length; i++) {
            countsKept = counts[i] == counts[0] ? countsKept : counts.length;
            typesKept = i >= types.length || types[i].equals(types[0]) ? typesKept : types.length;
        }
        return new Parts(offsets.clone(), Arrays.copyOf(counts, countsKept), Arrays.copyOf(types, typesKept), 1, 0);
    }

    long count(int block) {
        return counts[counts.length == 1 ? 0 : block];
    }

    Datatype type(int block) {
        return types[types.length == 1 ? 0 : block];
    }

    private boolean hasData(int block) {
        return count(block) > 0 && type(block).size() > 0;
    }

    Parts byteSwapped() {
        Datatype[] swapped = new Datatype[types.length];
        for (int i = 0; i < types.length; i++) {
            swapped[i] = types[i].byteSwapped();
        }
        return new Parts(offsets, counts, swapped, repeats, stride);
    }

    @Nullable
    Basic basic() {
        Datatype sample = null;
        for (int i = 0; i < offsets.length; i++) {
            if (hasData(i)) {
                if (sample != null && sample.basic() != type(i).basic()) {
                    return null;
                }
                sample = type(i);
            }
        }
        // An empty type keeps the kind that it was made from, so that reducing it is no error.
        return sample != null ? sample.basic() : types.length > 0 ? types[0].basic() : null;
    }

    /** The {@link TypedArrays} that may hold every block. */
    int arrays() {
        int arrays = TypedArrays.ALL | TypedArrays.ANY_CUT;
        for (int i = 0; i < offsets.length; i++) {
            arrays &= hasData(i) ? type(i).arrays : arrays;
        }
        return arrays;
    }

    long values() {
        long values = 0;
        for (int i = 0; i < offsets.length; i++) {
            values += count(i) * type(i).values;
        }
        return values * repeats;
    }

    Bounds bounds() {
        Bounds all = Bounds.EMPTY;
        for (int i = 0; i < offsets.length; i++) {
            all = all.union(type(i).bounds.repeated(offsets[i], count(i), type(i).extent()));
        }
        return all.repeated(0, repeats, stride).padded();
    }

    Layout layout() {
        SequenceBuilder blocks = new SequenceBuilder(offsets);
        Layout block = Run.plain(0);
        for (int i = 0; i < offsets.length; i++) {
            if (i == 0 || count(i) != count(i - 1) || !type(i).equals(type(i - 1))) {
                block = type(i).layout.repeated(count(i), type(i).extent());
            }
            blocks.add(block, offsets[i]);
        }
        return blocks.build().repeated(repeats, stride);
    }
}
