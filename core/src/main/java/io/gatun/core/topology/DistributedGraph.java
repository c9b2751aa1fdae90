package io.gatun.core.topology;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.List;

/** The edges of a directed graph that start or end at one rank, which is all that this rank knows. Immutable. */
public record DistributedGraph(int owner, List<Edge> incoming, List<Edge> outgoing, boolean isWeighted)
        implements Topology {
    /** An edge from one rank to another. The weight is a hint, and 1 in a graph without weights. Immutable. */
    public record Edge(int from, int to, int weight) {
        /** Returns this edge if it can be part of a graph of {@code size} ranks. */
        public Edge checkedFor(int size) {
            Graph.checkRank(from, size);
            Graph.checkRank(to, size);
            if (weight < 0) {
                throw new GatunException(Kind.ARGUMENT, "the edge weight " + weight + " is negative");
            }
            return this;
        }
    }

    public DistributedGraph {
        incoming = List.copyOf(incoming);
        outgoing = List.copyOf(outgoing);
    }

    @Override
    public int[] sources(int rank) {
        checkOwner(rank);
        return incoming.stream().mapToInt(Edge::from).toArray();
    }

    @Override
    public int[] destinations(int rank) {
        checkOwner(rank);
        return outgoing.stream().mapToInt(Edge::to).toArray();
    }

    private void checkOwner(int rank) {
        if (rank != owner) {
            throw new GatunException(
                    Kind.TOPOLOGY,
                    "rank " + owner + " does not know the edges of rank " + rank + " in a distributed graph");
        }
    }
}
