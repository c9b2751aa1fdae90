package mpi;

import static io.gatun.collectives.Collective.EXCLUSIVE_SCAN;
import static io.gatun.collectives.Collective.SCAN;
import static mpi.Manner.BLOCKING;
import static mpi.Manner.NONBLOCKING;

import io.gatun.Communicator;
import io.gatun.Topologies;
import io.gatun.core.topology.Cartesian;
import io.gatun.core.topology.DistributedGraph;
import io.gatun.core.topology.Graph;
import io.gatun.core.topology.Topology;
import java.nio.Buffer;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A communicator within one group; see {@link Comm} for the rules on threads. A rank that is left out of a new
 * communicator gets a handle whose {@link #isNull()} is true. Topologies never reorder ranks.
 */
public class Intracomm extends Comm {
    Intracomm(@Nullable Communicator communicator, Errors errors) {
        super(communicator, errors);
    }

    @Override
    Intracomm wrap(Communicator communicator) {
        return new Intracomm(communicator, inheritedErrors());
    }

    @Override
    public Intracomm clone() {
        return Clones.of(this::dup);
    }

    @Override
    public Intracomm dup() throws MPIException {
        return (Intracomm) super.dup();
    }

    @Override
    public Intracomm iDup() throws MPIException {
        return (Intracomm) super.iDup();
    }

    @Override
    public Intracomm dupWithInfo(Info info) throws MPIException {
        return (Intracomm) super.dupWithInfo(info);
    }

    /** One communicator for each colour, ordered by key and then by rank; none for {@link MPI#UNDEFINED}. */
    public final Intracomm split(int colour, int key) throws MPIException {
        return part(() -> {
            if (colour < 0 && colour != MPI.UNDEFINED) {
                throw new Failure(MPI.ERR_ARG, "the colour " + colour + " is negative, and not MPI.UNDEFINED");
            }
            return communicator().split(colour, key);
        });
    }

    /** {@code splitType} is {@link #TYPE_SHARED} or {@link MPI#UNDEFINED}. */
    public final Intracomm splitType(int splitType, int key, Info info) throws MPIException {
        if (splitType != TYPE_SHARED && splitType != MPI.UNDEFINED) {
            throw errors.raise(new Failure(MPI.ERR_ARG, splitType + " is neither Comm.TYPE_SHARED nor MPI.UNDEFINED"));
        }
        return split(splitType == TYPE_SHARED ? errors.call(() -> channel().nodeOf(rank())) : MPI.UNDEFINED, key);
    }

    /** All ranks call this. They may pass different groups, if those do not overlap. */
    public final Intracomm create(Group group) throws MPIException {
        return part(() -> communicator().create(Group.members(group)));
    }

    /** Only the group's members need to call this. */
    public final Intracomm createGroup(Group group, int tag) throws MPIException {
        return part(() -> communicator().createGroup(Group.members(group), tag));
    }

    private Intracomm part(Supplier<Optional<Communicator>> maker) throws MPIException {
        return new Intracomm(errors.call(maker).orElse(null), inheritedErrors());
    }

    public final CartComm createCart(int[] dims, boolean[] periods, boolean reorder) throws MPIException {
        return errors.call(() -> {
            Cartesian grid = CartComm.grid(dims, periods);
            return shaped(
                    new CartComm(
                            Topologies.firstRanks(communicator(), grid.size()).orElse(null), inheritedErrors()),
                    grid);
        });
    }

    /** The neighbours of rank {@code i} are {@code edges} from {@code index[i - 1]}, or 0, up to {@code index[i]}. */
    public final GraphComm createGraph(int[] index, int[] edges, boolean reorder) throws MPIException {
        return errors.call(() -> {
            Graph graph = GraphComm.graph(index, edges);
            return shaped(
                    new GraphComm(
                            Topologies.firstRanks(communicator(), graph.size()).orElse(null), inheritedErrors()),
                    graph);
        });
    }

    /** Each rank names any edges: {@code sources[i]} leads to the next {@code degrees[i]} of the destinations. */
    public final GraphComm createDistGraph(
            int[] sources, int[] degrees, int[] destinations, int[] weights, Info info, boolean reorder)
            throws MPIException {
        return distributed(() ->
                Topologies.distribute(communicator(), Edges.listed(sources, degrees, destinations, weights), true));
    }

    public final GraphComm createDistGraph(int[] sources, int[] degrees, int[] destinations, Info info, boolean reorder)
            throws MPIException {
        return distributed(
                () -> Topologies.distribute(communicator(), Edges.listed(sources, degrees, destinations, null), false));
    }

    /** Each rank names all edges that end or start at itself. */
    public final GraphComm createDistGraphAdjacent(
            int[] sources, int[] sourceWeights, int[] destinations, int[] destWeights, Info info, boolean reorder)
            throws MPIException {
        return distributed(() -> Edges.adjacent(channel(), sources, sourceWeights, destinations, destWeights, true));
    }

    public final GraphComm createDistGraphAdjacent(int[] sources, int[] destinations, Info info, boolean reorder)
            throws MPIException {
        return distributed(() -> Edges.adjacent(channel(), sources, null, destinations, null, false));
    }

    private GraphComm distributed(Supplier<DistributedGraph> maker) throws MPIException {
        DistributedGraph graph = errors.call(maker);
        return errors.call(() -> shaped(new GraphComm(communicator().duplicate(), inheritedErrors()), graph));
    }

    static <C extends Comm> C shaped(C comm, Topology topology) {
        comm.setTopology(topology);
        return comm;
    }

    /** The rank that this process would have in a topology of that size. */
    final int rankAmongFirst(int ranks) {
        Topologies.checkFits(ranks, channel().size());
        return rank() < ranks ? rank() : MPI.UNDEFINED;
    }

    /** Gives rank {@code i} the combination of ranks 0 to {@code i}. */
    public void scan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        combine(BLOCKING, SCAN, sendbuf, recvbuf, count, type, op, NO_ROOT);
    }

    public Request iScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return combine(NONBLOCKING, SCAN, sendbuf, recvbuf, count, type, op, NO_ROOT);
    }

    public Request iScan(@Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return iScan((Object) sendbuf, recvbuf, count, type, op);
    }

    /** In place: the input is in {@code buf}, and the result goes to its start. */
    public void scan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        combine(BLOCKING, SCAN, null, buf, count, type, op, NO_ROOT);
    }

    public Request iScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return combine(NONBLOCKING, SCAN, null, buf, count, type, op, NO_ROOT);
    }

    public Request iScan(@Nullable Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return iScan((Object) buf, count, type, op);
    }

    /** Gives rank {@code i} the combination of the ranks below it, and leaves rank 0's result alone. */
    public void exScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        combine(BLOCKING, EXCLUSIVE_SCAN, sendbuf, recvbuf, count, type, op, NO_ROOT);
    }

    public Request iExScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return combine(NONBLOCKING, EXCLUSIVE_SCAN, sendbuf, recvbuf, count, type, op, NO_ROOT);
    }

    public Request iExScan(@Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return iExScan((Object) sendbuf, recvbuf, count, type, op);
    }

    /** In place: the input is in {@code buf}, and the result goes to its start. */
    public void exScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        combine(BLOCKING, EXCLUSIVE_SCAN, null, buf, count, type, op, NO_ROOT);
    }

    public Request iExScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return combine(NONBLOCKING, EXCLUSIVE_SCAN, null, buf, count, type, op, NO_ROOT);
    }

    public Request iExScan(@Nullable Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return iExScan((Object) buf, count, type, op);
    }
}
