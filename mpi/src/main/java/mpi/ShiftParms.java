package mpi;

/** The ranks to receive from and send to in a shift; {@link MPI#PROC_NULL} past an edge. Immutable. */
public final class ShiftParms {
    private final int source;
    private final int destination;

    ShiftParms(int source, int destination) {
        this.source = source;
        this.destination = destination;
    }

    public int getRankSource() {
        return source;
    }

    public int getRankDest() {
        return destination;
    }
}
