package io.gatun.mpi.checks;

import static io.gatun.mpi.checks.Checks.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;
import mpi.Status;
import mpi.Win;

/** Programs about the start and the end of a job, which each need one of their own. */
public final class Endings {
    private static final IntBuffer EARLY = MPI.newIntBuffer(1);

    private Endings() {}

    public static void main(String[] args) throws MPIException {
        assertThatThrownBy(MPI.COMM_WORLD::barrier).hasMessageContaining("MPI.Init has not been called");
        assertThat(MPI.InitThread(args, MPI.THREAD_MULTIPLE)).isEqualTo(MPI.THREAD_MULTIPLE);
        int rank = MPI.COMM_WORLD.getRank();
        switch (args[0]) {
            case "fatal" -> MPI.COMM_WORLD.recv(EARLY, 1, MPI.INT, rank == 1 ? 42 : 1, 0);
            case "abort" -> {
                if (rank == 1) {
                    MPI.COMM_WORLD.abort(23);
                }
                MPI.COMM_WORLD.barrier();
            }
            case "death" -> outliveARank(rank);
            case "strict", "lenient" -> passWhatOnlyOpenMpiAccepts(rank, args[0].equals("lenient"));
            case "hook" -> finishInAHook(rank, Integer.parseInt(args[1]));
            case "huge" -> sendMoreThan2GiB(rank);
            default -> finishWithWorkInFlight(rank);
        }
    }

    private static void outliveARank(int rank) throws MPIException {
        Intracomm world = MPI.COMM_WORLD;
        world.setErrhandler(MPI.ERRORS_RETURN);
        Intracomm survivors = world.split(rank / 2, 0);
        int[] got = new int[1];
        Request[] requests = {
            survivors.iRecv(new int[1], 1, MPI.INT, 0, 0),
            survivors.iRecv(new int[1], 1, MPI.INT, MPI.ANY_SOURCE, 0),
            world.iRecv(got, 1, MPI.INT, MPI.ANY_SOURCE, 0)
        };
        if (rank == 2) {
            world.recv(EARLY, 1, MPI.INT, 0, 1);
            world.recv(EARLY, 1, MPI.INT, 1, 1);
            Runtime.getRuntime().halt(9);
        }
        world.send(EARLY, 1, MPI.INT, 2, 1);
        assertFails(MPI.ERR_IN_STATUS, () -> Request.waitAll(requests), "MPI_ERR_PROC_ABORTED");
        assertFails(MPI.ERR_IN_STATUS, () -> Request.waitAllStatus(new Request[] {requests[0], requests[2]}));
        assertFails(MPI.ERR_IN_STATUS, () -> Request.testAll(requests));
        assertFails(MPI.ERR_IN_STATUS, () -> Request.waitSome(requests));
        assertFails(MPI.ERR_PROC_ABORTED, () -> Request.waitAny(requests));
        assertFails(MPI.ERR_PROC_ABORTED, requests[2]::test);
        assertFails(MPI.ERR_PROC_ABORTED, requests[2]::waitFor);
        assertThat(requests).noneMatch(Request::isNull);
        survivors.barrier();
        if (rank == 0) {
            world.sSend(new int[] {5}, 1, MPI.INT, 1, 0);
            requests[2].cancel();
        }
        survivors.barrier();
        assertThat(requests[2].waitStatus().isCancelled()).isEqualTo(rank == 0);
        assertThat(got).containsExactly(5 * rank);
        assertFails(MPI.ERR_PROC_ABORTED, MPI::Finalize);
        System.out.println("survived");
    }

    private static void passWhatOnlyOpenMpiAccepts(int rank, boolean lenient) throws MPIException {
        Intracomm world = MPI.COMM_WORLD;
        world.setErrhandler(MPI.ERRORS_RETURN);
        ByteBuffer values = MPI.newByteBuffer(8).putDouble(0, rank + 1);
        int[] text = {rank, rank, rank};
        Intracomm copy = world.dup();
        if (lenient) {
            world.allReduce(values.slice(), 1, MPI.DOUBLE, MPI.SUM);
            assertThat(values.getDouble(0)).isEqualTo(3);
            Win win = new Win(values.slice(), 8, 1, MPI.INFO_NULL, world);
            win.accumulate(
                    MPI.newByteBuffer(8).putDouble(0, 2).slice(), 1, MPI.DOUBLE, 1 - rank, 0, 1, MPI.DOUBLE, MPI.SUM);
            win.free();
            assertThat(values.getDouble(0)).isEqualTo(5);
            copy.bcast(text, 2 + rank, MPI.INT, 0);
            assertThat(text).containsExactly(0, 0, rank);
        } else {
            assertFails(MPI.ERR_BUFFER, () -> world.allReduce(values.slice(), 1, MPI.DOUBLE, MPI.SUM), "GATUN_LENIENT");
            assertFails(
                    MPI.ERR_NOT_SAME,
                    () -> {
                        copy.bcast(text, 2 + rank, MPI.INT, 0);
                        copy.barrier();
                    },
                    "GATUN_LENIENT");
        }
        MPI.Finalize();
    }

    /** With a status of 0 the others finalize, and else they wait for a message from the rank that exits. */
    private static void finishInAHook(int rank, int status) throws MPIException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                if (!MPI.isFinalized()) {
                    MPI.Finalize();
                }
            } catch (MPIException e) {
                throw new AssertionError(e);
            }
        }));
        MPI.COMM_WORLD.barrier();
        if (rank == 1) {
            System.exit(status);
        }
        if (status != 0) {
            MPI.COMM_WORLD.recv(EARLY, 1, MPI.INT, 1, 0);
        }
        MPI.Finalize();
    }

    private static void finishWithWorkInFlight(int rank) throws MPIException {
        IntBuffer data = MPI.newIntBuffer(100_000);
        if (rank == 0) {
            MPI.attachBuffer(new byte[1 << 20]);
            MPI.COMM_WORLD.bSend(data.put(99_999, 7), 100_000, MPI.INT, 1, 0);
            MPI.COMM_WORLD.iSend(EARLY.put(0, 8), 1, MPI.INT, 1, 1).free();
            MPI.COMM_WORLD.iRecv(new int[1], 1, MPI.INT, 1, 2);
        } else {
            MPI.COMM_WORLD.recv(EARLY, 1, MPI.INT, 0, 1);
            MPI.COMM_WORLD.recv(data, 100_000, MPI.INT, 0, 0);
        }
        MPI.Finalize();
        System.gc();
        assertThat(new int[] {data.get(99_999), EARLY.get(0)}).containsExactly(7, 8);
        assertThat(MPI.isInitialized() && MPI.isFinalized()).isTrue();
        assertThatThrownBy(MPI.COMM_WORLD::barrier).hasMessageContaining("MPI.Finalize has been called");
        assertThatThrownBy(() -> MPI.COMM_WORLD.send(data, 1, MPI.INT, rank, 0)).isInstanceOf(MPIException.class);
        assertThatThrownBy(() -> MPI.Init(new String[0])).isInstanceOf(MPIException.class);
    }

    /** A type without an extent repeats one small array, so the message is long but needs no memory. */
    private static void sendMoreThan2GiB(int rank) throws MPIException {
        long[] block = new long[1 << 17];
        Datatype repeated =
                Checks.committed(Datatype.createResized(Datatype.createContiguous(block.length, MPI.LONG), 0, 0));
        int count = 2049;
        if (rank == 0) {
            block[block.length - 1] = 5;
            MPI.COMM_WORLD.send(block, count, repeated, 1, 0);
        } else {
            Status status = MPI.COMM_WORLD.recv(block, count, repeated, 0, 0);
            assertThat(block[block.length - 1]).isEqualTo(5);
            assertThat(status.getCount(MPI.LONG)).isEqualTo(count * block.length);
            assertThat(status.getCount(MPI.BYTE)).isEqualTo(MPI.UNDEFINED);
            assertThat(status.getElementsX(MPI.BYTE).getCount()).isEqualTo((long) count << 20);
        }
        MPI.Finalize();
    }
}
