package io.gatun.launcher.facade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.IntBuffer;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Status;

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
            case "huge" -> sendMoreThan2GiB(rank);
            default -> finishWithWorkInFlight(rank);
        }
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
