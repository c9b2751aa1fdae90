package io.gatun;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.topology.Cartesian;
import io.gatun.core.topology.DistributedGraph;
import io.gatun.core.topology.DistributedGraph.Edge;
import io.gatun.core.topology.Topology;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Lays a {@link Topology} over a communicator, whose ranks keep their numbers. The methods that take a communicator are
 * collective, and follow the same rules on threads.
 */
public final class Topologies {
    private Topologies() {}

    /** A communicator of the first {@code ranks} ranks, for a topology of that size; empty in the other ranks. */
    public static Optional<Communicator> firstRanks(Communicator parent, int ranks) {
        checkFits(ranks, parent.size());
        return parent.create(parent.group().include(IntStream.range(0, ranks).toArray()));
    }

    /** Checks that a communicator of {@code size} ranks can hold a topology of {@code ranks}. */
    public static void checkFits(int ranks, int size) {
        if (ranks > size) {
            throw new GatunException(
                    Kind.ARGUMENT, "a topology of " + ranks + " ranks does not fit a communicator of " + size);
        }
    }

    /** The communicator of the {@linkplain Cartesian#sub sub-grid} that this rank is in. */
    public static Communicator subGrid(Communicator whole, Cartesian grid, boolean[] keep) {
        return whole.create(whole.group().include(grid.ranksOfSub(keep, whole.rank())))
                .orElseThrow();
    }

    /** Tells both ends of each edge about it, whichever rank names it. Edges arrive in the order of those ranks. */
    public static DistributedGraph distribute(Communicator communicator, List<Edge> edges, boolean weighted) {
        Map<Integer, IntStream.Builder> lists = new HashMap<>();
        for (Edge edge : edges) {
            edge.checkedFor(communicator.size());
            IntStream.of(edge.from(), edge.to())
                    .distinct()
                    .forEach(end -> lists.computeIfAbsent(end, _ -> IntStream.builder())
                            .add(edge.from())
                            .add(edge.to())
                            .add(edge.weight()));
        }
        Map<Integer, MemorySegment> sent = new HashMap<>();
        lists.forEach(
                (end, list) -> sent.put(end, MemorySegment.ofArray(list.build().toArray())));
        Map<Integer, MemorySegment> received = new TreeMap<>();
        communicator.sparseAllToAll(sent, received);

        List<Edge> mine = new ArrayList<>();
        for (MemorySegment list : received.values()) {
            int[] numbers = list.toArray(JAVA_INT);
            for (int i = 0; i < numbers.length; i += 3) {
                mine.add(new Edge(numbers[i], numbers[i + 1], numbers[i + 2]));
            }
        }
        int rank = communicator.rank();
        return new DistributedGraph(
                rank,
                mine.stream().filter(edge -> edge.to() == rank).toList(),
                mine.stream().filter(edge -> edge.from() == rank).toList(),
                weighted);
    }
}
