package mpi;

import static mpi.MPIException.ifNull;
import static mpi.MPIException.wrapping;

import io.gatun.Communicator;
import io.gatun.core.topology.Graph;

/** A communicator whose ranks form a graph. See {@link Comm} for the rules on threads. */
public final class Graphcomm extends Intracomm {
    private final Graph graph;

    Graphcomm(Communicator communicator, Graph graph) {
        super(communicator);
        this.graph = graph;
    }

    static Graph graph(int[] index, int[] edges) {
        return wrapping(() -> new Graph(ifNull(index, "the index"), ifNull(edges, "the array of edges")));
    }

    @Override
    Comm wrap(Communicator duplicate) {
        return new Graphcomm(duplicate, graph);
    }

    @Override
    public int Topo_test() {
        return MPI.GRAPH;
    }

    public GraphParms Get() {
        GraphParms parms = new GraphParms();
        parms.index = graph.ends();
        parms.edges = graph.edges();
        return parms;
    }

    public int[] Neighbours(int rank) {
        return wrapping(() -> graph.sources(rank));
    }

    /** This process's rank in such a graph, or {@link MPI#UNDEFINED}. */
    public int Map(int[] index, int[] edges) {
        return rankAmongFirst(graph(index, edges).size());
    }
}
