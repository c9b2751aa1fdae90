import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import mpi.*;

/** The common paths of Open MPI's dialect; see {@link Training}. */
final class MpiTraining {

    public static void main(String[] args) throws Exception {
        MPI.Init(args);
        Intracomm world = MPI.COMM_WORLD;
        for (int n : Training.COUNTS) {
            calls(world, new double[2 * n], new double[2 * n], n, MPI.DOUBLE);
            calls(world, MPI.newDoubleBuffer(2 * n), MPI.newDoubleBuffer(2 * n), n, MPI.DOUBLE);
            calls(world, ByteBuffer.allocateDirect(8 * n).order(ByteOrder.nativeOrder()), MPI.newByteBuffer(8 * n), n, MPI.FLOAT);
            calls(world, new int[2 * n], new int[2 * n], n, MPI.INT);
        }
        calls(world.split(0, 0), new long[2], new long[2], 1, MPI.LONG);
        calls(world.dup(), new byte[2], new byte[2], 1, MPI.BYTE);
        System.out.println(MPI.getProcessorName() + MPI.wtime());
        MPI.Finalize();
        Training.run();
    }

    private static void calls(Intracomm ranks, Object out, Object in, int n, Datatype type) throws MPIException {
        int peer = 1 - ranks.getRank();
        int[] counts = {n, n};
        int[] places = {0, n};
        if (peer == 0) {
            ranks.probe(peer, 0);
            ranks.recv(in, n, type, MPI.ANY_SOURCE, MPI.ANY_TAG).getCount(type);
        }
        ranks.send(out, n, type, peer, 0);
        if (peer == 1) {
            ranks.recv(in, n, type, peer, 0);
        }
        ranks.sendRecv(out, n, type, peer, 0, in, n, type, peer, 0);
        if (out instanceof Buffer from && in instanceof Buffer to) {
            Request[] both = {ranks.iRecv(to, n, type, peer, 0), ranks.iSend(from, n, type, peer, 0)};
            Request.waitAny(both);
            Request.waitAll(both);
            ranks.iAllReduce(from, to, n, type, MPI.SUM).waitFor();
        }
        ranks.barrier();
        for (int root = 0; root < 2; root++) {
            ranks.bcast(out, n, type, root);
            ranks.reduce(out, in, n, type, MPI.MAX, root);
            ranks.gather(out, n, type, in, n, type, root);
            ranks.gatherv(out, n, type, in, counts, places, type, root);
            ranks.scatter(out, n, type, in, n, type, root);
            ranks.scatterv(out, counts, places, type, in, n, type, root);
        }
        ranks.allReduce(out, in, n, type, MPI.SUM);
        ranks.allReduce(out, n, type, MPI.MIN);
        ranks.reduceScatter(out, in, counts, type, MPI.SUM);
        ranks.scan(out, in, n, type, MPI.SUM);
        ranks.allGather(out, n, type, in, n, type);
        ranks.allGatherv(out, n, type, in, counts, places, type);
        ranks.allToAll(out, n, type, in, n, type);
        ranks.allToAllv(out, counts, places, type, in, counts, places, type);
    }
}
