package io.gatun.benchmarks.rank;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;

/**
 * The package {@code mpi} of MPJ Express: Gatun's or the original. This module is compiled against the other package of
 * that name, so the calls go through constant method handles, which the JIT inlines as it would direct calls.
 */
public final class MpjApi implements Api {
    public static final String NAME = "mpj";

    /** The cases whose calls are here. */
    public static final Set<String> CASES = Set.of("latency", "bandwidth", "barrier", "bcast", "allreduce");

    /** Linked after {@code MPI.Init}, which is where MPJ Express makes its constants. */
    private static final class Calls {
        static final Object WORLD = constant("COMM_WORLD");
        static final Object DOUBLE = constant("DOUBLE");
        static final Object SUM = constant("SUM");
        static final MethodHandle RANK = method("Intracomm", "Rank");
        static final MethodHandle SIZE = method("Intracomm", "Size");
        static final MethodHandle SEND = method("Intracomm", "Send");
        static final MethodHandle RECV = method("Intracomm", "Recv");
        static final MethodHandle ISEND = method("Intracomm", "Isend");
        static final MethodHandle IRECV = method("Intracomm", "Irecv");
        static final MethodHandle WAIT = method("Request", "Wait");
        static final MethodHandle SENDRECV = method("Intracomm", "Sendrecv");
        static final MethodHandle BARRIER = method("Intracomm", "Barrier");
        static final MethodHandle BCAST = method("Intracomm", "Bcast");
        static final MethodHandle ALLREDUCE = method("Intracomm", "Allreduce");
    }

    private final int rank = query(Calls.RANK);
    private final int ranks = query(Calls.SIZE);
    private final Object max = constant("MAX");
    private final Object[] requests = new Object[64];

    private MpjApi() {}

    /** Joins the job, and gives what follows the three arguments that {@code mpjrun} puts first. */
    public static String[] init(String[] args) throws Throwable {
        return (String[]) method("MPI", "Init").invoke(args);
    }

    static Api open() {
        return new MpjApi();
    }

    private static Object constant(String name) {
        try {
            return Class.forName("mpi.MPI").getField(name).get(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("MPI." + name, e);
        }
    }

    /** With {@code Object} in place of every class. */
    private static MethodHandle method(String owner, String name) {
        try {
            Class<?> type = Class.forName("mpi." + owner);
            Method method = Arrays.stream(type.getMethods())
                    .filter(candidate -> candidate.getName().equals(name))
                    .findFirst()
                    .orElseThrow(() -> new NoSuchMethodException(name));
            MethodHandle call = MethodHandles.lookup().unreflect(method);
            return call.asType(call.type().erase());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(owner + "." + name, e);
        }
    }

    private static int query(MethodHandle call) {
        try {
            return (int) call.invokeExact(Calls.WORLD);
        } catch (Throwable e) {
            throw failed(e);
        }
    }

    private static IllegalStateException failed(Throwable cause) {
        return new IllegalStateException(cause);
    }

    private static Object array(Doubles data) {
        return data.buffer().array();
    }

    private static int offset(Doubles data) {
        return data.buffer().arrayOffset();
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
        return buffer.buffer().hasArray();
    }

    @Override
    public Doubles allocate(int count) {
        return Doubles.allocate(this, Memory.HEAP, count);
    }

    @Override
    public void mixTypes(Doubles send, Doubles receive, int to, int from) {
        mix(new int[3], new int[3], constant("INT"), Calls.SUM, to, from);
        mix(new long[3], new long[3], constant("LONG"), max, to, from);
        mix(new byte[3], new byte[3], constant("BYTE"), constant("BOR"), to, from);
    }

    private static void mix(Object send, Object receive, Object type, Object op, int to, int from) {
        exchange(send, 0, to, receive, 0, from, 3, type, 0);
        reduceAll(send, 0, receive, 0, 3, type, op);
    }

    private static void exchange(
            Object send, int sendAt, int to, Object receive, int receiveAt, int from, int n, Object type, int tag) {
        try {
            Object _ = Calls.SENDRECV.invokeExact(
                    Calls.WORLD, send, sendAt, n, type, to, tag, receive, receiveAt, n, type, from, tag);
        } catch (Throwable e) {
            throw failed(e);
        }
    }

    private static void reduceAll(
            Object send, int sendAt, Object receive, int receiveAt, int n, Object type, Object op) {
        try {
            Calls.ALLREDUCE.invokeExact(Calls.WORLD, send, sendAt, receive, receiveAt, n, type, op);
        } catch (Throwable e) {
            throw failed(e);
        }
    }

    private static double reduceAll(double value, Object op) {
        double[] result = new double[1];
        reduceAll(new double[] {value}, 0, result, 0, 1, Calls.DOUBLE, op);
        return result[0];
    }

    @Override
    public double max(double value) {
        return reduceAll(value, max);
    }

    @Override
    public double sum(double value) {
        return reduceAll(value, Calls.SUM);
    }

    @Override
    public void send(Doubles data, int n, int to, int tag) {
        try {
            Calls.SEND.invokeExact(Calls.WORLD, array(data), offset(data), n, Calls.DOUBLE, to, tag);
        } catch (Throwable e) {
            throw failed(e);
        }
    }

    @Override
    public void receive(Doubles data, int n, int from, int tag) {
        try {
            Object _ = Calls.RECV.invokeExact(Calls.WORLD, array(data), offset(data), n, Calls.DOUBLE, from, tag);
        } catch (Throwable e) {
            throw failed(e);
        }
    }

    @Override
    public void sendReceive(Doubles send, int to, Doubles receive, int from, int n, int tag) {
        exchange(array(send), offset(send), to, array(receive), offset(receive), from, n, Calls.DOUBLE, tag);
    }

    @Override
    public void sendAll(Doubles[] data, int n, int to, int tag) {
        startAll(true, data, n, to, tag);
    }

    @Override
    public void receiveAll(Doubles[] data, int n, int from, int tag) {
        startAll(false, data, n, from, tag);
    }

    private void startAll(boolean sends, Doubles[] data, int n, int peer, int tag) {
        try {
            for (int i = 0; i < data.length; i++) {
                Object array = array(data[i]);
                int at = offset(data[i]);
                requests[i] = sends
                        ? (Object) Calls.ISEND.invokeExact(Calls.WORLD, array, at, n, Calls.DOUBLE, peer, tag)
                        : (Object) Calls.IRECV.invokeExact(Calls.WORLD, array, at, n, Calls.DOUBLE, peer, tag);
            }
            for (int i = 0; i < data.length; i++) {
                Object _ = Calls.WAIT.invokeExact(requests[i]);
            }
        } catch (Throwable e) {
            throw failed(e);
        }
    }

    @Override
    public void barrier() {
        try {
            Calls.BARRIER.invokeExact(Calls.WORLD);
        } catch (Throwable e) {
            throw failed(e);
        }
    }

    @Override
    public void broadcast(Doubles data, int n, int root) {
        try {
            Calls.BCAST.invokeExact(Calls.WORLD, array(data), offset(data), n, Calls.DOUBLE, root);
        } catch (Throwable e) {
            throw failed(e);
        }
    }

    @Override
    public void allReduce(Doubles send, Doubles receive, int n) {
        reduceAll(array(send), offset(send), array(receive), offset(receive), n, Calls.DOUBLE, Calls.SUM);
    }

    @Override
    public void close() {
        try {
            method("MPI", "Finalize").invokeExact();
        } catch (Throwable e) {
            throw failed(e);
        }
    }

    @Override
    public void gather(Doubles send, Doubles receive, int n, int root) {
        throw notACase();
    }

    @Override
    public void scatter(Doubles send, Doubles receive, int n, int root) {
        throw notACase();
    }

    @Override
    public void allGather(Doubles send, Doubles receive, int n) {
        throw notACase();
    }

    @Override
    public void allToAll(Doubles send, Doubles receive, int n) {
        throw notACase();
    }

    @Override
    public void reduce(Doubles send, Doubles receive, int n, int root) {
        throw notACase();
    }

    @Override
    public void reduceScatterBlock(Doubles send, Doubles receive, int n) {
        throw notACase();
    }

    @Override
    public void scan(Doubles send, Doubles receive, int n) {
        throw notACase();
    }

    @Override
    public void exclusiveScan(Doubles send, Doubles receive, int n) {
        throw notACase();
    }

    @Override
    public Uneven uneven(int[] counts, int[] places) {
        throw notACase();
    }

    @Override
    public Neighbours neighbours(int[] sources, int[] destinations, int[] counts, int[] places) {
        throw notACase();
    }

    private static UnsupportedOperationException notACase() {
        return new UnsupportedOperationException("the cases of this API are " + CASES);
    }
}
