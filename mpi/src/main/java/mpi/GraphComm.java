package mpi;

import io.gatun.Communicator;
import io.gatun.core.topology.DistributedGraph;
import io.gatun.core.topology.Graph;
import io.gatun.facade.Arguments;
import org.jspecify.annotations.Nullable;

/** A communicator with a graph or a distributed graph as its topology. See {@link Comm} for the rules on threads. */
public final class GraphComm extends Intracomm {
    GraphComm(@Nullable Communicator communicator, Errors errors) {
        super(communicator, errors);
    }

    @Override
    GraphComm wrap(Communicator communicator) {
        return new GraphComm(communicator, inheritedErrors());
    }

    @Override
    public GraphComm clone() {
        return Clones.of(this::dup);
    }

    @Override
    public GraphComm dup() throws MPIException {
        return (GraphComm) super.dup();
    }

    @Override
    public GraphComm iDup() throws MPIException {
        return (GraphComm) super.iDup();
    }

    @Override
    public GraphComm dupWithInfo(Info info) throws MPIException {
        return (GraphComm) super.dupWithInfo(info);
    }

    static Graph graph(int[] index, int[] edges) {
        return new Graph(Arguments.given(index, "indices"), Arguments.given(edges, "edges"));
    }

    /** Not for a distributed graph. */
    public GraphParms getDims() throws MPIException {
        return errors.call(() -> new GraphParms(topology(Graph.class)));
    }

    /** Not for a distributed graph. */
    public int[] getNeighbors(int rank) throws MPIException {
        return errors.call(() -> topology(Graph.class).sources(rank));
    }

    /** Only for a distributed graph. */
    public DistGraphNeighbors getDistGraphNeighbors() throws MPIException {
        return errors.call(() -> new DistGraphNeighbors(topology(DistributedGraph.class)));
    }

    /** This process's rank in such a graph, or {@link MPI#UNDEFINED}. */
    public int map(int[] index, int[] edges) throws MPIException {
        return errors.call(() -> rankAmongFirst(graph(index, edges).size()));
    }
}
