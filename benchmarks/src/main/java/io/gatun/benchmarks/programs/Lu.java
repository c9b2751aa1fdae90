package io.gatun.benchmarks.programs;

import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/**
 * Solves a dense system by elimination, with its rows dealt to the ranks in turn. Each pivot row is broadcast as an array,
 * and each is shorter than the last, so no size comes twice. The diagonal dominates, so rows need no swapping.
 */
public final class Lu {
    private static final int ORDER = 1500;

    private Lu() {}

    public static void main(String[] args) throws MPIException {
        MPI.Init(args);
        Intracomm world = MPI.COMM_WORLD;
        int rank = world.getRank();
        int ranks = world.getSize();
        double[][] rows = new double[ORDER][];
        for (int i = rank; i < ORDER; i += ranks) {
            rows[i] = row(i);
        }
        double[] pivot = new double[ORDER + 1];
        for (int k = ORDER - 1; k >= 0; k--) {
            double[] row = k % ranks == rank ? rows[k] : pivot;
            world.bcast(row, k + 2, MPI.DOUBLE, k % ranks);
            for (int i = rank; i < k; i += ranks) {
                subtract(rows[i], row, rows[i][k + 1] / row[k + 1], k + 1);
            }
        }
        double[] x = new double[1];
        for (int k = 0; k < ORDER; k++) {
            x[0] = k % ranks == rank ? rows[k][0] / rows[k][k + 1] : 0;
            world.bcast(x, 1, MPI.DOUBLE, k % ranks);
            Results.expectNear(x[0], solution(k), k);
            for (int i = rank; i < ORDER; i += ranks) {
                rows[i][0] -= i > k ? rows[i][k + 1] * x[0] : 0;
            }
        }
        MPI.Finalize();
    }

    /** The right-hand side comes first and elimination starts at the last column, so a message starts at element 0. */
    private static double[] row(int i) {
        double[] row = new double[ORDER + 1];
        for (int j = 0; j < ORDER; j++) {
            row[j + 1] = i == j ? ORDER : (i * 31 + j * 17) % 101 / 101.0;
            row[0] += row[j + 1] * solution(j);
        }
        return row;
    }

    private static double solution(int i) {
        return 1 + i % 7;
    }

    private static void subtract(double[] row, double[] pivot, double factor, int count) {
        for (int j = 0; j < count; j++) {
            row[j] -= factor * pivot[j];
        }
    }
}
