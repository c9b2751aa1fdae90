package mpi;

/** A graph in the form that {@link Intracomm#Create_graph} takes. The arrays belong to the caller; not thread-safe. */
public final class GraphParms {
    public int[] index = {};
    public int[] edges = {};

    public GraphParms() {}
}
