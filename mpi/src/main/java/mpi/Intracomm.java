package mpi;

import static io.gatun.collectives.Collective.EXCLUSIVE_SCAN;
import static io.gatun.collectives.Collective.SCAN;
import static mpi.Manner.BLOCKING;
import static mpi.Manner.NONBLOCKING;
import static mpi.OtherJobs.given;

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

    public static String openPort() throws MPIException {
        return openPort(MPI.INFO_NULL);
    }

    /** Starts to listen for other jobs. The name that it returns lets its holder in, so treat it as a password. */
    public static String openPort(Info info) throws MPIException {
        return Errors.WORLD.call(OtherJobs::openPort);
    }

    public static void closePort(String name) throws MPIException {
        Errors.WORLD.run(() -> OtherJobs.closePort(name));
    }

    public final Intercomm accept(String port, int root) throws MPIException {
        return accept(port, MPI.INFO_NULL, root);
    }

    /** Waits for a group to connect to a port that the root has opened. */
    public final Intercomm accept(String port, Info info, int root) throws MPIException {
        return joined(() -> communicator().accept(OtherJobs.port(port), root));
    }

    public final Intercomm connect(String port, int root) throws MPIException {
        return connect(port, MPI.INFO_NULL, root);
    }

    /** Waits until the port that the root names accepts this group. */
    public final Intercomm connect(String port, Info info, int root) throws MPIException {
        return joined(() -> communicator().connect(port, root));
    }

    public static void publishName(String service, String port) throws MPIException {
        publishName(service, MPI.INFO_NULL, port);
    }

    /** See {@link io.gatun.Names} for who can look it up. */
    public static void publishName(String service, Info info, String port) throws MPIException {
        Errors.WORLD.run(() -> Job.gatun().names().publish(given(service, "name"), given(port, "port")));
    }

    public static void unpublishName(String service, String port) throws MPIException {
        unpublishName(service, MPI.INFO_NULL, port);
    }

    public static void unpublishName(String service, Info info, String port) throws MPIException {
        Errors.WORLD.run(() -> Job.gatun().names().withdraw(given(service, "name"), given(port, "port")));
    }

    public static String lookupName(String service) throws MPIException {
        return lookupName(service, MPI.INFO_NULL);
    }

    public static String lookupName(String service, Info info) throws MPIException {
        return Errors.WORLD.call(() -> OtherJobs.lookUp(service));
    }

    /**
     * Starts {@code maxprocs} ranks of a command on the root's host, all or none. The hints that count are {@code wdir},
     * {@code path}, {@code env} and {@code host}. {@code argv} and {@code errcodes} may be null.
     */
    public final Intercomm spawn(
            String command, String @Nullable [] argv, int maxprocs, Info info, int root, int @Nullable [] errcodes)
            throws MPIException {
        return spawnMultiple(
                new String[] {command},
                new String[] @Nullable [] {argv},
                new int[] {maxprocs},
                new Info[] {info},
                root,
                errcodes);
    }

    /** As {@link #spawn}, for one job of several commands. */
    public final Intercomm spawnMultiple(
            String[] commands,
            String @Nullable [] @Nullable [] argv,
            int[] maxprocs,
            Info[] info,
            int root,
            int @Nullable [] errcodes)
            throws MPIException {
        return joined(() -> OtherJobs.spawn(
                communicator(), root, () -> OtherJobs.programs(commands, argv, maxprocs, info), errcodes));
    }

    private Intercomm joined(Supplier<Communicator> maker) throws MPIException {
        return new Intercomm(errors.call(maker), inheritedErrors());
    }

    public final CartComm createCart(int[] dims, boolean[] periods, boolean reorder) throws MPIException {
        return errors.call(() -> {
            Cartesian grid = CartComm.grid(dims, periods);
            return shaped(new CartComm(firstRanks(grid.size()), inheritedErrors()), grid);
        });
    }

    /** The neighbours of rank {@code i} are {@code edges} from {@code index[i - 1]}, or 0, up to {@code index[i]}. */
    public final GraphComm createGraph(int[] index, int[] edges, boolean reorder) throws MPIException {
        return errors.call(() -> {
            Graph graph = GraphComm.graph(index, edges);
            return shaped(new GraphComm(firstRanks(graph.size()), inheritedErrors()), graph);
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

    private @Nullable Communicator firstRanks(int ranks) {
        return Topologies.firstRanks(communicator(), ranks).orElse(null);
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
