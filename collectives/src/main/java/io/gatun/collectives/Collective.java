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
    SCAN(Traits.REDUCES | Traits.SCANS),
    EXCLUSIVE_SCAN(Traits.REDUCES | Traits.SCANS),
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
        static final int SCANS = 64;
    }

    static final int COUNT = values().length;

    /** Its place in per-kind arrays and in stamps. */
    @SuppressWarnings("EnumOrdinal") // All ranks run the same version.
    final int index = ordinal();

    // Fields, because the JIT treats a plain getter as part of its caller.
    private final boolean fromRoot;
    private final boolean toRoot;
    private final boolean scatters;
    private final boolean gathers;
    private final boolean reduces;
    private final boolean scans;
    private final boolean amongNeighbors;

    Collective(int traits) {
        fromRoot = (traits & Traits.FROM_ROOT) != 0;
        toRoot = (traits & Traits.TO_ROOT) != 0;
        scatters = (traits & Traits.SCATTERS) != 0;
        gathers = (traits & Traits.GATHERS) != 0;
        reduces = (traits & Traits.REDUCES) != 0;
        scans = (traits & Traits.SCANS) != 0;
        amongNeighbors = (traits & Traits.NEIGHBORS) != 0;
    }

    /** Whether only the root sends. */
    public boolean isFromRoot() {
        return fromRoot;
    }

    /** Whether only the root receives. */
    public boolean isToRoot() {
        return toRoot;
    }

    public boolean hasRoot() {
        return fromRoot || toRoot;
    }

    /** Whether the send buffer has a block for each destination. */
    public boolean scatters() {
        return scatters;
    }

    /** Whether the receive buffer has a block for each source. */
    public boolean gathers() {
        return gathers;
    }

    public boolean reduces() {
        return reduces;
    }

    /** Whether a rank's result leaves out the ranks above it. */
    public boolean scans() {
        return scans;
    }

    public boolean isAmongNeighbors() {
        return amongNeighbors;
    }

    /** The name in settings and errors, such as {@code allreduce}. */
    @Override
    public String toString() {
        return name().replace("_", "").toLowerCase(Locale.ROOT);
    }
}
