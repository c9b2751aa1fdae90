package io.gatun.benchmarks.programs;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/**
 * Clusters points on a line. Like many programs for Open MPI's bindings, it computes in the library's buffers and makes
 * new ones in each iteration, so it shows what those cost beside the messages.
 */
public final class KMeans {
    private static final int CLUSTERS = 16;
    private static final int POINTS_PER_CLUSTER = 200;
    private static final int ITERATIONS = 5000;
    private static final double SPACING = 10;

    private KMeans() {}

    public static void main(String[] args) throws MPIException {
        MPI.Init(args);
        Intracomm world = MPI.COMM_WORLD;
        int rank = world.getRank();
        ByteBuffer points = MPI.newByteBuffer(CLUSTERS * POINTS_PER_CLUSTER * Double.BYTES);
        for (int i = 0; i < CLUSTERS * POINTS_PER_CLUSTER; i++) {
            points.putDouble(i * Double.BYTES, i % CLUSTERS * SPACING + (double) rank / world.getSize());
        }
        ByteBuffer centres = MPI.newByteBuffer(CLUSTERS * Double.BYTES);
        for (int c = 0; c < CLUSTERS; c++) {
            centres.putDouble(c * Double.BYTES, c * SPACING - 1);
        }
        for (int iteration = 0; iteration < ITERATIONS; iteration++) {
            ByteBuffer sums = MPI.newByteBuffer(CLUSTERS * Double.BYTES);
            IntBuffer counts = MPI.newIntBuffer(CLUSTERS);
            assign(points, centres, sums, counts);
            world.allReduce(sums, CLUSTERS, MPI.DOUBLE, MPI.SUM);
            world.allReduce(counts, CLUSTERS, MPI.INT, MPI.SUM);
            for (int c = 0; c < CLUSTERS; c++) {
                centres.putDouble(c * Double.BYTES, sums.getDouble(c * Double.BYTES) / counts.get(c));
            }
        }
        double shift = (world.getSize() - 1) / 2.0 / world.getSize();
        for (int c = 0; c < CLUSTERS; c++) {
            Results.expectNear(centres.getDouble(c * Double.BYTES), c * SPACING + shift, c);
        }
        MPI.Finalize();
    }

    private static void assign(ByteBuffer points, ByteBuffer centres, ByteBuffer sums, IntBuffer counts) {
        for (int at = 0; at < points.capacity(); at += Double.BYTES) {
            double point = points.getDouble(at);
            int c = nearest(point, centres);
            sums.putDouble(c * Double.BYTES, sums.getDouble(c * Double.BYTES) + point);
            counts.put(c, counts.get(c) + 1);
        }
    }

    private static int nearest(double point, ByteBuffer centres) {
        int nearest = 0;
        double least = Double.MAX_VALUE;
        for (int c = 0; c < CLUSTERS; c++) {
            double distance = Math.abs(point - centres.getDouble(c * Double.BYTES));
            if (distance < least) {
                least = distance;
                nearest = c;
            }
        }
        return nearest;
    }
}
