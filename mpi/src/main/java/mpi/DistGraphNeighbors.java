package mpi;

import io.gatun.core.topology.DistributedGraph;

/** The edges of a distributed graph that end or start at this process. Immutable. */
public final class DistGraphNeighbors {
    private final DistributedGraph graph;

    DistGraphNeighbors(DistributedGraph graph) {
        this.graph = graph;
    }

    public int getInDegree() {
        return graph.incoming().size();
    }

    public int getOutDegree() {
        return graph.outgoing().size();
    }

    public boolean isWeighted() {
        return graph.isWeighted();
    }

    public int getSource(int i) {
        return graph.incoming().get(i).from();
    }

    public int getSourceWeight(int i) {
        return graph.incoming().get(i).weight();
    }

    public int getDestination(int i) {
        return graph.outgoing().get(i).to();
    }

    public int getDestinationWeight(int i) {
        return graph.outgoing().get(i).weight();
    }
}
