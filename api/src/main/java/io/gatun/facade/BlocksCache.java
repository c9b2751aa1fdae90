package io.gatun.facade;

import static io.gatun.facade.Arguments.widen;

import io.gatun.collectives.Blocks;
import io.gatun.core.data.Datatype;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Turns the int arrays of MPI's v-collectives into {@link Blocks}. Programs repeat their calls, and then it allocates
 * nothing. One thread at a time may use it.
 */
public final class BlocksCache {
    private int[] counts = {};
    private int @Nullable [] displacements;
    private @Nullable Datatype type;
    private Datatype[] types = {};
    private Datatype[] spareTypes = {};
    private @Nullable Blocks blocks;

    /** The displacements count extents; without them, the blocks follow each other. */
    public Blocks of(int[] newCounts, int @Nullable [] newDisplacements, Datatype newType) {
        if (blocks == null
                || !newType.equals(type)
                || !Arrays.equals(newCounts, counts)
                || !Arrays.equals(newDisplacements, displacements)) {
            blocks = newDisplacements == null
                    ? Blocks.of(widen(newCounts), newType)
                    : Blocks.of(widen(newCounts), widen(newDisplacements), newType);
            counts = newCounts.clone();
            displacements = newDisplacements == null ? null : newDisplacements.clone();
            type = newType;
        }
        return blocks;
    }

    /** Blocks that each have a type; the offsets count bytes. */
    public Blocks of(int[] newCounts, int[] offsets, Datatype[] newTypes) {
        if (blocks == null
                || type != null
                || !Arrays.equals(newTypes, types)
                || !Arrays.equals(newCounts, counts)
                || !Arrays.equals(offsets, displacements)) {
            blocks = Blocks.of(widen(newCounts), widen(offsets), newTypes);
            counts = newCounts.clone();
            displacements = offsets.clone();
            types = newTypes.clone();
            type = null;
        }
        return blocks;
    }

    /** An array in which to collect the types for the next call. */
    public Datatype[] spareTypes(int length) {
        if (spareTypes.length != length) {
            spareTypes = new Datatype[length];
        }
        return spareTypes;
    }
}
