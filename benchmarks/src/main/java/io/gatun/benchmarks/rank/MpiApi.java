package io.gatun.benchmarks.rank;

import static mpi.MPI.DOUBLE;
import static mpi.MPI.SUM;

import java.nio.DoubleBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Pattern;
import mpi.Comm;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;
import mpi.Request;
import org.jspecify.annotations.Nullable;

/** The package {@code mpi}: Gatun's or Open MPI's, whichever is first on the class path. */
public final class MpiApi implements Api {
    public static final String NAME = "mpi";

    /** Set in the ranks that run on Open MPI's own bindings. */
    public static final String OPEN_MPI_PROPERTY = "gatun.bench.openmpi";

    /**
     * Open MPI's bindings refuse arrays in windows, non-blocking calls and the w form, crash on large ones in the v forms, and
     * lose what they scatter into an array past 64 KiB.
     */
    private static final Pattern NO_ARRAYS_IN_OPEN_MPI =
            Pattern.compile("put|get|accumulate|fetch_and_op|bandwidth.*|scatter|.*(gather|scatter|alltoall)[vw]");

    private final Intracomm world = MPI.COMM_WORLD;
    private final int rank = world.getRank();
    private final int ranks = world.getSize();
    private final DoubleBuffer scalar = MPI.newDoubleBuffer(1);
    private Request[] requests = {};
    private @Nullable Comm graph;
    private @Nullable Datatype strided;

    private MpiApi() throws MPIException {}

    static Api open(boolean threaded) throws MPIException {
        MPI.InitThread(new String[0], threaded ? MPI.THREAD_MULTIPLE : MPI.THREAD_SINGLE);
        return new MpiApi();
    }

    public Intracomm world() {
        return world;
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int ranks() {
        return ranks;
    }

    @Override
    public boolean canRun(String name, Doubles buffer) {
        return buffer.buffer().isDirect()
                || !Boolean.getBoolean(OPEN_MPI_PROPERTY)
                || !NO_ARRAYS_IN_OPEN_MPI.matcher(name).matches();
    }

    @Override
    public Doubles allocate(int count) {
        return Doubles.of(MPI.newDoubleBuffer(count));
    }

    @Override
    public void mixTypes(Doubles send, Doubles receive, int to, int from) throws MPIException {
        if (strided == null) {
            strided = Datatype.createVector(2, 1, 2, DOUBLE);
            strided.commit();
        }
        world.sendRecv(send.message(), 1, strided, to, 0, receive.message(), 1, strided, from, 0);
        mix(new int[3], new int[3], MPI.INT, SUM, to, from);
        mix(new long[3], new long[3], MPI.LONG, MPI.MAX, to, from);
        mix(new byte[3], new byte[3], MPI.BYTE, MPI.BOR, to, from);
    }

    private void mix(Object send, Object receive, Datatype type, Op op, int to, int from) throws MPIException {
        world.sendRecv(send, 3, type, to, 0, receive, 3, type, from, 0);
        world.allReduce(send, receive, 3, type, op);
    }

    @Override
    public RemoteAccess window(Doubles memory, int n) throws MPIException {
        return RemoteAccess.OfMpi.open(world, memory, n);
    }

    @Override
    public double max(double value) throws MPIException {
        world.allReduce(scalar.put(0, value), 1, DOUBLE, MPI.MAX);
        return scalar.get(0);
    }

    @Override
    public double sum(double value) throws MPIException {
        world.allReduce(scalar.put(0, value), 1, DOUBLE, SUM);
        return scalar.get(0);
    }

    @Override
    public void send(Doubles data, int n, int to, int tag) throws MPIException {
        world.send(data.message(), n, DOUBLE, to, tag);
    }

    @Override
    public void receive(Doubles data, int n, int from, int tag) throws MPIException {
        world.recv(data.message(), n, DOUBLE, from, tag);
    }

    @Override
    public void sendReceive(Doubles send, int to, Doubles receive, int from, int n, int tag) throws MPIException {
        world.sendRecv(send.message(), n, DOUBLE, to, tag, receive.message(), n, DOUBLE, from, tag);
    }

    @Override
    public void sendAll(Doubles[] data, int n, int to, int tag) throws MPIException {
        Request[] started = requests(data.length);
        for (int i = 0; i < data.length; i++) {
            started[i] = world.iSend(data[i].buffer(), n, DOUBLE, to, tag);
        }
        Request.waitAll(started);
    }

    @Override
    public void receiveAll(Doubles[] data, int n, int from, int tag) throws MPIException {
        Request[] started = requests(data.length);
        for (int i = 0; i < data.length; i++) {
            started[i] = world.iRecv(data[i].buffer(), n, DOUBLE, from, tag);
        }
        Request.waitAll(started);
    }

    private Request[] requests(int count) {
        if (requests.length != count) {
            requests = new Request[count];
        }
        return requests;
    }

    @Override
    public void barrier() throws MPIException {
        world.barrier();
    }

    @Override
    public void broadcast(Doubles data, int n, int root) throws MPIException {
        world.bcast(data.message(), n, DOUBLE, root);
    }

    @Override
    public void gather(Doubles send, Doubles receive, int n, int root) throws MPIException {
        world.gather(send.message(), n, DOUBLE, receive.message(), n, DOUBLE, root);
    }

    @Override
    public void scatter(Doubles send, Doubles receive, int n, int root) throws MPIException {
        world.scatter(send.message(), n, DOUBLE, receive.message(), n, DOUBLE, root);
    }

    @Override
    public void allGather(Doubles send, Doubles receive, int n) throws MPIException {
        world.allGather(send.message(), n, DOUBLE, receive.message(), n, DOUBLE);
    }

    @Override
    public void allToAll(Doubles send, Doubles receive, int n) throws MPIException {
        world.allToAll(send.message(), n, DOUBLE, receive.message(), n, DOUBLE);
    }

    @Override
    public void reduce(Doubles send, Doubles receive, int n, int root) throws MPIException {
        world.reduce(send.message(), receive.message(), n, DOUBLE, SUM, root);
    }

    @Override
    public void allReduce(Doubles send, Doubles receive, int n) throws MPIException {
        world.allReduce(send.message(), receive.message(), n, DOUBLE, SUM);
    }

    @Override
    public void reduceScatterBlock(Doubles send, Doubles receive, int n) throws MPIException {
        world.reduceScatterBlock(send.message(), receive.message(), n, DOUBLE, SUM);
    }

    @Override
    public void scan(Doubles send, Doubles receive, int n) throws MPIException {
        world.scan(send.message(), receive.message(), n, DOUBLE, SUM);
    }

    @Override
    public void exclusiveScan(Doubles send, Doubles receive, int n) throws MPIException {
        world.exScan(send.message(), receive.message(), n, DOUBLE, SUM);
    }

    @Override
    public Uneven uneven(int[] counts, int[] places) {
        int[] bytePlaces =
                Arrays.stream(places).map(place -> place * Double.BYTES).toArray();
        Datatype[] types = new Datatype[ranks];
        Arrays.fill(types, DOUBLE);
        return new Uneven() {
            @Override
            public void gather(Doubles send, Doubles receive, int root) throws MPIException {
                world.gatherv(send.message(), counts[rank], DOUBLE, receive.message(), counts, places, DOUBLE, root);
            }

            @Override
            public void scatter(Doubles send, Doubles receive, int root) throws MPIException {
                world.scatterv(send.message(), counts, places, DOUBLE, receive.message(), counts[rank], DOUBLE, root);
            }

            @Override
            public void allGather(Doubles send, Doubles receive) throws MPIException {
                world.allGatherv(send.message(), counts[rank], DOUBLE, receive.message(), counts, places, DOUBLE);
            }

            @Override
            public void allToAllV(Doubles send, Doubles receive) throws MPIException {
                world.allToAllv(send.message(), counts, places, DOUBLE, receive.message(), counts, places, DOUBLE);
            }

            @Override
            public void allToAllW(Doubles send, Doubles receive) throws MPIException {
                world.allToAllw(send.buffer(), counts, bytePlaces, types, receive.buffer(), counts, bytePlaces, types);
            }

            @Override
            public void reduceScatter(Doubles send, Doubles receive) throws MPIException {
                world.reduceScatter(send.message(), receive.message(), counts, DOUBLE, SUM);
            }
        };
    }

    @Override
    public Neighbours neighbours(int[] sources, int[] destinations, int[] counts, int[] places) throws MPIException {
        if (graph == null) {
            graph = world.createDistGraphAdjacent(sources, destinations, MPI.INFO_NULL, false);
        }
        Comm comm = graph;
        return new Neighbours() {
            @Override
            public void allGather(Doubles send, Doubles receive, int n) throws MPIException {
                comm.neighborAllGather(send.message(), n, DOUBLE, receive.message(), n, DOUBLE);
            }

            @Override
            public void allGatherV(Doubles send, int n, Doubles receive) throws MPIException {
                comm.neighborAllGatherv(send.message(), n, DOUBLE, receive.message(), counts, places, DOUBLE);
            }

            @Override
            public void allToAll(Doubles send, Doubles receive, int n) throws MPIException {
                comm.neighborAllToAll(send.message(), n, DOUBLE, receive.message(), n, DOUBLE);
            }

            @Override
            public void allToAllV(Doubles send, Doubles receive) throws MPIException {
                comm.neighborAllToAllv(
                        send.message(), counts, places, DOUBLE, receive.message(), counts, places, DOUBLE);
            }

            @Override
            public void allToAllW(Doubles send, Doubles receive) {
                throw new UnsupportedOperationException("Open MPI's Java API has no neighborAllToAllw");
            }
        };
    }

    @Override
    public StridedFile newFile(Path path) throws MPIException {
        return new StridedFile.Standard(world, path);
    }

    @Override
    public void close() throws MPIException {
        MPI.Finalize();
    }
}
