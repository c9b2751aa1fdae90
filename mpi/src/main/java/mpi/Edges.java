package mpi;

import io.gatun.core.Channel;
import io.gatun.core.topology.DistributedGraph;
import io.gatun.core.topology.DistributedGraph.Edge;
import io.gatun.facade.Arguments;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the arrays that describe a distributed graph. Without an array of weights, every edge weighs 1. */
final class Edges {
    private Edges() {}

    static List<Edge> listed(int[] sources, int[] degrees, int[] destinations, int @Nullable [] weights) {
        int[] lengths = Arguments.first(degrees, Arguments.given(sources, "sources").length, "degrees");
        List<Edge> edges = new ArrayList<>();
        for (int i = 0; i < sources.length; i++) {
            if (lengths[i] < 0) {
                throw new Failure(MPI.ERR_ARG, "the degree " + lengths[i] + " is negative");
            }
            for (int j = 0; j < lengths[i]; j++) {
                int next = edges.size();
                edges.add(new Edge(sources[i], entry(destinations, next, "destinations"), weight(weights, next)));
            }
        }
        return edges;
    }

    static DistributedGraph adjacent(
            Channel channel,
            int[] sources,
            int @Nullable [] sourceWeights,
            int[] destinations,
            int @Nullable [] destinationWeights,
            boolean weighted) {
        int self = channel.rank();
        List<Edge> incoming = IntStream.range(0, Arguments.given(sources, "sources").length)
                .mapToObj(i -> new Edge(sources[i], self, weight(sourceWeights, i)).checkedFor(channel.size()))
                .toList();
        List<Edge> outgoing = IntStream.range(0, Arguments.given(destinations, "destinations").length)
                .mapToObj(
                        i -> new Edge(self, destinations[i], weight(destinationWeights, i)).checkedFor(channel.size()))
                .toList();
        return new DistributedGraph(self, incoming, outgoing, weighted);
    }

    private static int weight(int @Nullable [] weights, int edge) {
        return weights == null ? 1 : entry(weights, edge, "weights");
    }

    private static int entry(int[] values, int edge, String what) {
        Arguments.checkLength(Arguments.given(values, what).length, edge + 1, what);
        return values[edge];
    }
}
