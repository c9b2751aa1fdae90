package mpi;

/** The two ends of a shift along a grid. It belongs to the caller; not thread-safe. */
public final class ShiftParms {
    public int rank_source;
    public int rank_dest;

    ShiftParms(int source, int destination) {
        rank_source = source;
        rank_dest = destination;
    }
}
