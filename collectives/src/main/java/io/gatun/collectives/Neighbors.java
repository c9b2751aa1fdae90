package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;

/**
 * The ranks that one rank receives from and sends to in a neighbourhood collective, in the order of their blocks. A
 * rank may appear twice, and the block of a {@link Channel#NO_RANK} is left alone. Immutable.
 */
public final class Neighbors {
    private final int[] sources;
    private final int[] destinations;
    private final boolean grid;

    private Neighbors(int[] sources, int[] destinations, boolean grid) {
        this.sources = sources.clone();
        this.destinations = destinations.clone();
        this.grid = grid;
    }

    /** A graph's neighbours. Several edges between two ranks pair up in the order listed. */
    public static Neighbors of(int[] sources, int[] destinations) {
        return new Neighbors(sources, destinations, false);
    }

    /**
     * A grid's neighbours: for each dimension the lower one, then the upper one. What goes down arrives from above, even
     * where a periodic dimension is so short that both are the same rank.
     */
    public static Neighbors ofGrid(int... neighbors) {
        if (neighbors.length % 2 != 0) {
            throw new GatunException(
                    Kind.TOPOLOGY, "a grid has two neighbours in each dimension, not " + neighbors.length + " in all");
        }
        return new Neighbors(neighbors, neighbors, true);
    }

    public int sourceCount() {
        return sources.length;
    }

    public int destinationCount() {
        return destinations.length;
    }

    public int source(int block) {
        return sources[block];
    }

    public int destination(int block) {
        return destinations[block];
    }

    /** The block to send {@code turn}-th, so that messages to one rank meet receives posted in the order of blocks. */
    public int blockToSend(int turn) {
        return grid ? turn ^ 1 : turn;
    }

    void check(int size) {
        check(sources, size);
        check(destinations, size);
    }

    private static void check(int[] ranks, int size) {
        for (int rank : ranks) {
            if ((rank < 0 || rank >= size) && rank != Channel.NO_RANK) {
                throw new GatunException(Kind.RANK, "the neighbour " + rank + " is not one of " + size + " ranks");
            }
        }
    }
}
