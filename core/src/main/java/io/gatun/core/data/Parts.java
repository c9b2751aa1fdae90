package io.gatun.core.data;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What every derived type is: a list of blocks, repeated at a stride. It owns its arrays. */
final class Parts {
    final long[] offsets;
    final long[] counts;
    final Datatype[] types;
    final long repeats;
    final long stride;

    Parts(long[] offsets, long[] counts, Datatype[] types, long repeats, long stride) {
        if (offsets.length != counts.length || types.length != counts.length) {
            throw new GatunException(
                    Kind.ARGUMENT,
                    "%d block lengths do not go with %d offsets and %d types"
                            .formatted(counts.length, offsets.length, types.length));
        }
        if (repeats < 0) {
            throw new GatunException(Kind.COUNT, "the number of blocks, " + repeats + ", is negative");
        }
        for (long count : counts) {
            if (count < 0) {
                throw new GatunException(Kind.COUNT, "the block length " + count + " is negative");
            }
        }
        this.offsets = offsets;
        this.counts = counts;
        this.types = types;
        this.repeats = repeats;
        this.stride = stride;
    }

    static Parts repeating(Datatype type, long count, long repeats, long stride) {
        return new Parts(new long[1], new long[] {count}, new Datatype[] {type}, repeats, stride);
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
        for (int i = 0; i < types.length; i++) {
            if (counts[i] > 0 && types[i].size() > 0) {
                if (sample != null && sample.basic() != types[i].basic()) {
                    return null;
                }
                sample = types[i];
            }
        }
        // An empty type keeps the kind that it was made from, so that reducing it is no error.
        return sample != null ? sample.basic() : types.length > 0 ? types[0].basic() : null;
    }

    Bounds bounds() {
        Bounds all = Bounds.EMPTY;
        for (int i = 0; i < types.length; i++) {
            all = all.union(types[i].bounds().repeated(offsets[i], counts[i], types[i].extent()));
        }
        return all.repeated(0, repeats, stride).padded();
    }

    Layout layout() {
        Layout[] blocks = new Layout[types.length];
        for (int i = 0; i < types.length; i++) {
            blocks[i] = types[i].layout().repeated(counts[i], types[i].extent()).shifted(offsets[i]);
        }
        return Sequence.of(blocks).repeated(repeats, stride);
    }

    long valuesIn(long bytes) {
        long values = bytes / listBytes() * listValues();
        long rest = bytes % listBytes();
        for (int i = 0; rest > 0; i++) {
            long piece = Math.min(rest, blockBytes(i));
            long inPiece = types[i].valuesIn(piece);
            if (inPiece < 0) {
                return -1;
            }
            values += inPiece;
            rest -= piece;
        }
        return values;
    }

    long bytesOfValues(long values) {
        long perList = listValues();
        long bytes = values / perList * listBytes();
        long rest = values % perList;
        for (int i = 0; rest > 0; i++) {
            long piece = Math.min(rest, blockValues(i));
            bytes += types[i].bytesOfValues(piece);
            rest -= piece;
        }
        return bytes;
    }

    private long blockBytes(int block) {
        return counts[block] * types[block].size();
    }

    private long blockValues(int block) {
        return types[block].valuesIn(blockBytes(block));
    }

    private long listBytes() {
        return IntStream.range(0, types.length).mapToLong(this::blockBytes).sum();
    }

    private long listValues() {
        return IntStream.range(0, types.length).mapToLong(this::blockValues).sum();
    }
}
