package mpi;

import io.gatun.collectives.Blocks;
import io.gatun.facade.Arguments;
import io.gatun.facade.BlocksCache;
import io.gatun.facade.JavaMemory;
import org.jspecify.annotations.Nullable;

/** The arguments that describe a buffer of unequal blocks. They stay unchecked unless this rank uses them. */
final class Spread {
    static final Spread NONE = new Spread(null, null, null, null);

    final @Nullable Object buffer;
    private final int @Nullable [] counts;
    private final int @Nullable [] displacements;
    private final @Nullable Datatype type;
    private Datatype @Nullable [] types;

    /** Blocks of one type, whose extents the displacements count. */
    Spread(@Nullable Object buffer, int @Nullable [] counts, int @Nullable [] displacements, @Nullable Datatype type) {
        this.buffer = buffer;
        this.counts = counts;
        this.displacements = displacements;
        this.type = type;
    }

    /** Blocks that each have a type; the displacements count bytes. */
    static Spread mixed(@Nullable Object buffer, int[] counts, int[] displacements, Datatype[] types) {
        Spread spread = new Spread(buffer, counts, displacements, null);
        spread.types = types;
        return spread;
    }

    Blocks blocks(BlocksCache cache, JavaMemory memory, int needed) {
        int[] lengths = Arguments.first(counts, needed, "counts");
        int[] places = Arguments.first(displacements, needed, "displacements");
        Datatype[] each = types;
        if (each == null) {
            return cache.of(lengths, places, memory.view(Datatype.committed(type)));
        }
        Arguments.checkLength(each.length, needed, "datatypes");
        var layouts = cache.spareTypes(needed);
        for (int i = 0; i < needed; i++) {
            layouts[i] = memory.view(Datatype.committed(lengths[i] == 0 ? MPI.BYTE : each[i]));
        }
        return cache.of(lengths, places, layouts);
    }
}
