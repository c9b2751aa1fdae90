package io.gatun.core.topology;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.Arrays;

/** A graph that every rank knows whole. Neighbourhood collectives need each edge listed at both ends. Immutable. */
public final class Graph implements Topology {
    private final int[] ends;
    private final int[] edges;

    /** The neighbours of rank {@code i} are {@code edges} from {@code ends[i - 1]}, or 0, up to {@code ends[i]}. */
    public Graph(int[] ends, int[] edges) {
        int previous = 0;
        for (int end : ends) {
            if (end < previous || end > edges.length) {
                throw new GatunException(
                        Kind.ARGUMENT,
                        "the index %d is not between the one before it, %d, and the number of edges, %d"
                                .formatted(end, previous, edges.length));
            }
            previous = end;
        }
        this.ends = ends.clone();
        this.edges = Arrays.copyOf(edges, previous);
        for (int edge : this.edges) {
            checkRank(edge, ends.length);
        }
    }

    static void checkRank(int rank, int size) {
        if (rank < 0 || rank >= size) {
            throw new GatunException(Kind.RANK, "rank " + rank + " is not in a topology of " + size + " ranks");
        }
    }

    public int size() {
        return ends.length;
    }

    public int[] ends() {
        return ends.clone();
    }

    public int[] edges() {
        return edges.clone();
    }

    @Override
    public int[] sources(int rank) {
        checkRank(rank, size());
        return Arrays.copyOfRange(edges, rank == 0 ? 0 : ends[rank - 1], ends[rank]);
    }

    @Override
    public int[] destinations(int rank) {
        return sources(rank);
    }
}
