package mpi;

import io.gatun.core.topology.Graph;

/** The arrays that a graph communicator was made from. Immutable. */
public final class GraphParms {
    private final int[] ends;
    private final int[] edges;

    GraphParms(Graph graph) {
        this.ends = graph.ends();
        this.edges = graph.edges();
    }

    public int getIndexCount() {
        return ends.length;
    }

    public int getIndex(int i) {
        return ends[i];
    }

    public int getEdgeCount() {
        return edges.length;
    }

    public int getEdge(int i) {
        return edges[i];
    }
}
