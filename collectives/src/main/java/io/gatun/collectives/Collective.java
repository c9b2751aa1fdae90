package io.gatun.collectives;

import java.util.Locale;

/** The kinds of collective. Each includes its forms with {@link Blocks}, MPI's v and w forms. */
public enum Collective {
    BARRIER(0),
    BROADCAST(Traits.FROM_ROOT),
    GATHER(Traits.TO_ROOT | Traits.GATHERS),
    SCATTER(Traits.FROM_ROOT | Traits.SCATTERS),
    ALL_GATHER(Traits.GATHERS),
    ALL_TO_ALL(Traits.SCATTERS | Traits.GATHERS),
    REDUCE(Traits.REDUCES | Traits.TO_ROOT),
    ALL_REDUCE(Traits.REDUCES),
    REDUCE_SCATTER(Traits.REDUCES | Traits.SCATTERS),
    SCAN(Traits.REDUCES),
    EXCLUSIVE_SCAN(Traits.REDUCES),
    NEIGHBOR_ALL_GATHER(Traits.NEIGHBORS | Traits.GATHERS),
    NEIGHBOR_ALL_TO_ALL(Traits.NEIGHBORS | Traits.SCATTERS | Traits.GATHERS),
    SPARSE_ALL_TO_ALL(0);

    private static final class Traits {
        static final int FROM_ROOT = 1;
        static final int TO_ROOT = 2;
        static final int SCATTERS = 4;
        static final int GATHERS = 8;
        static final int REDUCES = 16;
        static final int NEIGHBORS = 32;
    }

    static final int COUNT = values().length;

    /** Its place in per-kind arrays and in stamps. */
    @SuppressWarnings("EnumOrdinal") // All ranks run the same version.
    final int index = ordinal();

    private final int traits;

    Collective(int traits) {
        this.traits = traits;
    }

    /** Whether only the root sends. */
    public boolean isFromRoot() {
        return (traits & Traits.FROM_ROOT) != 0;
    }

    /** Whether only the root receives. */
    public boolean isToRoot() {
        return (traits & Traits.TO_ROOT) != 0;
    }

    public boolean hasRoot() {
        return (traits & (Traits.FROM_ROOT | Traits.TO_ROOT)) != 0;
    }

    /** Whether the send buffer has a block for each destination. */
    public boolean scatters() {
        return (traits & Traits.SCATTERS) != 0;
    }

    /** Whether the receive buffer has a block for each source. */
    public boolean gathers() {
        return (traits & Traits.GATHERS) != 0;
    }

    public boolean reduces() {
        return (traits & Traits.REDUCES) != 0;
    }

    public boolean isAmongNeighbors() {
        return (traits & Traits.NEIGHBORS) != 0;
    }

    /** The name in settings and errors, such as {@code allreduce}. */
    @Override
    public String toString() {
        return name().replace("_", "").toLowerCase(Locale.ROOT);
    }
}
