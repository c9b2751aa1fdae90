import java.nio.DoubleBuffer;
import java.util.Arrays;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;

/** The job that bin/gatun runs once, to record the classes that a launcher and a typical rank load. */
final class Training {
    private static final int LARGE = 1 << 16;

    public static void main(String[] args) throws MPIException {
        MPI.Init(args);
        Intracomm world = MPI.COMM_WORLD;
        int peer = 1 - world.getRank();
        DoubleBuffer buffer = MPI.newDoubleBuffer(2 * LARGE);
        double[] array = new double[2 * LARGE];
        world.barrier();
        for (Object data : new Object[] {buffer, array}) {
            for (int count : new int[] {1, LARGE}) {
                Request sent = world.iSend(MPI.newDoubleBuffer(count), count, MPI.DOUBLE, peer, 0);
                world.recv(data, count, MPI.DOUBLE, peer, 0);
                sent.waitFor();
                world.sendRecv(data, count, MPI.DOUBLE, peer, 0, new double[count], count, MPI.DOUBLE, peer, 0);
                world.bcast(data, count, MPI.DOUBLE, 0);
                world.allReduce(data, count, MPI.DOUBLE, MPI.SUM);
                world.reduce(data, count, MPI.DOUBLE, MPI.MAX, 0);
                world.allGather(data, count, MPI.DOUBLE);
            }
        }
        System.out.printf("rank %d of %s: %.1f%n", world.getRank(), MPI.getProcessorName(), MPI.wtime());
        System.out.println("sum " + Arrays.stream(array).map(Math::abs).sum());
        MPI.Finalize();
    }
}
