package io.gatun.mpi.checks;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.List;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;
import mpi.Request;
import mpi.UserFunction;

final class BufferChecks extends Checks {
    private static final Op KEEP_RIGHT = new Op(
            new UserFunction() {
                @Override
                public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype type) {}
            },
            false);

    BufferChecks() throws MPIException {}

    private void pass(Object from, Object to, int count, Datatype type) throws MPIException {
        world.sendRecv(from, count, type, next, 0, to, count, type, previous, 0);
    }

    public void positionAndLimitAreIgnoredAndKept() throws MPIException {
        IntBuffer from =
                MPI.newIntBuffer(4).put(new int[] {1, 2, 3, 4}).limit(2).position(1);
        IntBuffer to = IntBuffer.allocate(5).position(4);
        pass(from, MPI.slice(to, 1), 4, MPI.INT);
        assertThat(to.array()).containsExactly(0, 1, 2, 3, 4);
        assertThat(List.of(from.position(), from.limit(), to.position())).containsExactly(1, 2, 4);
    }

    public void byteArraysCarryOtherTypesAtAnyOffset() throws MPIException {
        byte[] bytes = new byte[9];
        pass(new int[] {5, 6}, MPI.slice(bytes, 1), 2, MPI.INT);
        assertThat(ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).getInt(5))
                .isEqualTo(6);
        pass(null, null, 0, MPI.INT);
    }

    public void anArrayCarriesOtherTypesToo() throws MPIException {
        int[] got = new int[2];
        pass(new long[] {-1}, got, 7, MPI.BYTE);
        assertThat(got).containsExactly(-1, 0xFFFFFF);
        world.sendRecvReplace(got, 5, MPI.BYTE, next, 0, previous, 0);
        assertThat(got).containsExactly(-1, 0xFFFFFF);
    }

    public void typedViewsOfEitherOrderCarryValues() throws MPIException {
        DoubleBuffer big =
                ByteBuffer.allocateDirect(16).asDoubleBuffer().put(1.5).put(-2);
        double[] got = new double[2];
        pass(big.asReadOnlyBuffer(), got, 2, MPI.DOUBLE);
        assertThat(got).containsExactly(1.5, -2);
        CharBuffer text = ByteBuffer.allocate(4).asCharBuffer();
        pass("ok".toCharArray(), text, 2, MPI.CHAR);
        assertThat(text.toString()).isEqualTo("ok");
    }

    public void twoReceivesCanShareABooleanArray() throws MPIException {
        boolean[] got = {false, true, false, true};
        Datatype third = committed(Datatype.createIndexed(new int[] {1}, new int[] {2}, MPI.BOOLEAN));
        Request[] receives = {world.iRecv(got, 2, MPI.BOOLEAN, previous, 0), world.iRecv(got, 1, third, previous, 0)};
        world.send(new boolean[] {true, false}, 2, MPI.BOOLEAN, next, 0);
        world.send(new boolean[] {true}, 1, MPI.BOOLEAN, next, 0);
        Request.waitAll(receives);
        assertThat(got).containsExactly(true, false, true, true);
    }

    public void unusableBuffersAreErrors() throws MPIException {
        ByteBuffer closed;
        try (Arena arena = Arena.ofConfined()) {
            closed = arena.allocate(8).asByteBuffer();
        }
        assertFails(MPI.ERR_BUFFER, () -> world.send(closed, 8, MPI.BYTE, next, 0));
        assertFails(MPI.ERR_BUFFER, () -> world.pack(closed, 8, MPI.BYTE, new byte[8], 0));
        assertFails(MPI.ERR_BUFFER, () -> world.recv(MPI.newIntBuffer(1).asReadOnlyBuffer(), 1, MPI.INT, previous, 0));
        assertFails(MPI.ERR_BUFFER, () -> world.send(CharBuffer.wrap("text"), 4, MPI.CHAR, next, 0));
    }

    public void aUsedBufferIsNotKeptAlive() throws MPIException {
        List<WeakReference<Object>> used =
                List.of(useOnce(MPI.newIntBuffer(8)), useOnce(new int[8]), useOnce(ByteBuffer.allocateDirect(32)));
        useOnce(new int[8]); // A communicator remembers the last short buffer of its collectives.
        for (int i = 0; i < 10 && used.stream().anyMatch(buffer -> !buffer.refersTo(null)); i++) {
            System.gc();
        }
        assertThat(used).allMatch(buffer -> buffer.refersTo(null));
    }

    public void finishedRequestsAndTheLastCallKeepNothingAlive() throws MPIException {
        List<Request> finished = new ArrayList<>();
        List<WeakReference<Object>> used = useInRequests(finished);
        for (int i = 0; i < 10 && used.stream().anyMatch(buffer -> !buffer.refersTo(null)); i++) {
            System.gc();
        }
        assertThat(used).allMatch(buffer -> buffer.refersTo(null));
        assertThat(finished).allMatch(Request::isNull);
    }

    private List<WeakReference<Object>> useInRequests(List<Request> requests) throws MPIException {
        int[] out = new int[size];
        int[] in = new int[size];
        requests.add(world.iSend(out, 1, MPI.INT, next, 0));
        requests.add(world.iRecv(in, 1, MPI.INT, MPI.ANY_SOURCE, 0));
        Request.waitAll(requests.toArray(Request[]::new));
        Datatype type = committed(Datatype.createContiguous(1, MPI.INT));
        world.allReduce(new int[1], 1, type, KEEP_RIGHT);
        return List.of(new WeakReference<>(out), new WeakReference<>(in), new WeakReference<>(type));
    }

    private WeakReference<Object> useOnce(Object buffer) throws MPIException {
        world.send(buffer, 8, MPI.INT, next, 0);
        world.recv(buffer, 8, MPI.INT, previous, 0);
        world.allReduce(buffer, 8, MPI.BYTE, MPI.MAX);
        return new WeakReference<>(buffer);
    }

    public void findingABufferAllocatesNothing() throws MPIException {
        IntBuffer buffer = MPI.newIntBuffer(2);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 10; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 100; i++) {
                world.send(buffer, 2, MPI.INT, MPI.PROC_NULL, 0);
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        assertThat(least).isZero();
    }
}
