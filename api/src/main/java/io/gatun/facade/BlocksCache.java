package io.gatun.facade;

import static io.gatun.facade.Arguments.widen;

import io.gatun.collectives.Blocks;
import io.gatun.core.data.Datatype;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Turns the int arrays of MPI's v-collectives into {@link Blocks}. Programs repeat their calls, and then it allocates
 * nothing. It keeps no datatype alive. One thread at a time may use it.
 */
public final class BlocksCache {
    private static final class Call {
        int[] counts = {};
        int @Nullable [] displacements;

        @Nullable
        Datatype type;

        Datatype[] types = {};
        Datatype[] spareTypes = {};

        @Nullable
        Blocks blocks;
    }

    private WeakReference<@Nullable Call> last = new WeakReference<>(null);

    private Call last() {
        Call call = last.get();
        if (call == null) {
            call = new Call();
            last = new WeakReference<>(call);
        }
        return call;
    }

    /** The displacements count extents; without them, the blocks follow each other. */
    public Blocks of(int[] counts, int @Nullable [] displacements, Datatype type) {
        Call call = last();
        if (call.blocks == null
                || !type.equals(call.type)
                || !Arrays.equals(counts, call.counts)
                || !Arrays.equals(displacements, call.displacements)) {
            call.blocks = displacements == null
                    ? Blocks.of(widen(counts), type)
                    : Blocks.of(widen(counts), widen(displacements), type);
            call.counts = counts.clone();
            call.displacements = displacements == null ? null : displacements.clone();
            call.type = type;
        }
        return call.blocks;
    }

    /** Blocks that each have a type; the offsets count bytes. */
    public Blocks of(int[] counts, int[] offsets, Datatype[] types) {
        Call call = last();
        if (call.blocks == null
                || call.type != null
                || !Arrays.equals(types, call.types)
                || !Arrays.equals(counts, call.counts)
                || !Arrays.equals(offsets, call.displacements)) {
            call.blocks = Blocks.of(widen(counts), widen(offsets), types);
            call.counts = counts.clone();
            call.displacements = offsets.clone();
            call.types = types.clone();
            call.type = null;
        }
        return call.blocks;
    }

    /** An array in which to collect the types for the next call. */
    public Datatype[] spareTypes(int length) {
        Call call = last();
        if (call.spareTypes.length != length) {
            call.spareTypes = new Datatype[length];
        }
        return call.spareTypes;
    }
}
