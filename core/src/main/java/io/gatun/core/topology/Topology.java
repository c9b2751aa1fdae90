package io.gatun.core.topology;

/** Who a rank's neighbours are, in the order that neighbourhood collectives use. Immutable; arrays are copies. */
public sealed interface Topology permits Cartesian, Graph, DistributedGraph {
    /** The ranks that {@code rank} receives from. A rank may repeat, or be {@code Channel.NO_RANK}. */
    int[] sources(int rank);

    /** The ranks that {@code rank} sends to. */
    int[] destinations(int rank);
}
