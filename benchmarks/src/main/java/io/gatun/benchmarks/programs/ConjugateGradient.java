package io.gatun.benchmarks.programs;

import java.util.Arrays;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/**
 * Solves a Poisson problem on a cylinder, of which each rank holds some rows, many times. An iteration exchanges two halo
 * rows and sums two scalars, all in arrays.
 */
public final class ConjugateGradient {
    private static final int SOLVES = 200;
    private static final int ROWS = 32;
    private static final int COLUMNS = 64;
    private static final int MAX_ITERATIONS = 2000;
    private static final double SQUARED_TOLERANCE = 1e-20;

    private final Intracomm world = MPI.COMM_WORLD;
    private final int rank = world.getRank();
    private final int ranks = world.getSize();
    private final double[] sent = new double[COLUMNS];
    private final double[] received = new double[COLUMNS];
    // A row has a zero at each end, and the grid has a halo row at each end.
    private final int width;
    private final int end;
    private final double[] solution;
    private final double[] b;
    private final double[] x;
    private final double[] r;
    private final double[] p;
    private final double[] q;

    private ConjugateGradient() throws MPIException {
        width = COLUMNS + 2;
        end = (ROWS + 1) * width;
        solution = new double[end + width];
        for (int row = 0; row < ROWS + 2; row++) {
            int globalRow = Math.floorMod(rank * ROWS + row - 1, ranks * ROWS);
            for (int column = 1; column <= COLUMNS; column++) {
                solution[row * width + column] = Math.sin(globalRow * globalRow + column * column);
            }
        }
        b = new double[solution.length];
        x = b.clone();
        r = b.clone();
        p = b.clone();
        q = b.clone();
        laplace(solution, b);
    }

    public static void main(String[] args) throws MPIException {
        MPI.Init(args);
        ConjugateGradient problem = new ConjugateGradient();
        for (int i = 0; i < SOLVES; i++) {
            problem.solve();
        }
        problem.check();
        MPI.Finalize();
    }

    private void solve() throws MPIException {
        int left = (rank + ranks - 1) % ranks;
        int right = (rank + 1) % ranks;
        Arrays.fill(x, 0);
        System.arraycopy(b, 0, r, 0, b.length);
        System.arraycopy(b, 0, p, 0, b.length);
        double residual = dot(r, r);
        for (int iteration = 0; residual > SQUARED_TOLERANCE && iteration < MAX_ITERATIONS; iteration++) {
            shift(ROWS, right, 0, left);
            shift(1, left, ROWS + 1, right);
            laplace(p, q);
            double alpha = residual / dot(p, q);
            combine(x, 1, p, alpha);
            combine(r, 1, q, -alpha);
            double next = dot(r, r);
            combine(p, next / residual, r, 1);
            residual = next;
        }
    }

    private void shift(int row, int to, int haloRow, int from) throws MPIException {
        System.arraycopy(p, row * width + 1, sent, 0, COLUMNS);
        world.sendRecv(sent, COLUMNS, MPI.DOUBLE, to, 0, received, COLUMNS, MPI.DOUBLE, from, 0);
        System.arraycopy(received, 0, p, haloRow * width + 1, COLUMNS);
    }

    private void laplace(double[] in, double[] out) {
        for (int row = width; row < end; row += width) {
            for (int i = row + 1; i < row + width - 1; i++) {
                out[i] = 4 * in[i] - in[i - 1] - in[i + 1] - in[i - width] - in[i + width];
            }
        }
    }

    private void combine(double[] u, double keep, double[] v, double add) {
        for (int i = width; i < end; i++) {
            u[i] = keep * u[i] + add * v[i];
        }
    }

    private double dot(double[] u, double[] v) throws MPIException {
        double sum = 0;
        for (int i = width; i < end; i++) {
            sum += u[i] * v[i];
        }
        double[] total = {sum};
        world.allReduce(total, 1, MPI.DOUBLE, MPI.SUM);
        return total[0];
    }

    private void check() {
        for (int i = width; i < end; i++) {
            Results.expectNear(x[i], solution[i], i);
        }
    }
}
