package io.gatun.benchmarks.programs;

import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/**
 * A two-dimensional FFT of a square grid, of which each rank holds some rows: transform the rows, transpose with an
 * all-to-all, and transform the rows again. It does so many times. Complex
 * numbers are pairs of doubles.
 */
public final class Fft {
    private static final int TRANSFORMS = 1000;
    private static final int ROWS = 64;
    private static final int BLOCK = 2 * ROWS * ROWS;

    private final Intracomm world = MPI.COMM_WORLD;
    private final int rank = world.getRank();
    private final int ranks = world.getSize();
    private final int length;
    private final double[] twiddles;
    private final double[] input;
    private final double[] grid;
    private final double[] blocks;
    private final double[] received;

    /** The input is 1 at row 1, column 3, so each element of the transform is a root of unity that tells its place. */
    private Fft() throws MPIException {
        length = ROWS * ranks;
        twiddles = new double[2 * length];
        for (int i = 0; i < length; i++) {
            twiddles[2 * i] = Math.cos(2 * Math.PI * i / length);
            twiddles[2 * i + 1] = -Math.sin(2 * Math.PI * i / length);
        }
        input = new double[2 * ROWS * length];
        grid = input.clone();
        blocks = input.clone();
        received = input.clone();
        input[2 * (length + 3)] = rank == 0 ? 1 : 0;
    }

    public static void main(String[] args) throws MPIException {
        MPI.Init(args);
        Fft fft = new Fft();
        for (int i = 0; i < TRANSFORMS; i++) {
            fft.transform();
        }
        fft.check();
        MPI.Finalize();
    }

    private void transform() throws MPIException {
        System.arraycopy(input, 0, grid, 0, grid.length);
        transformRows();
        for (int row = 0; row < ROWS; row++) {
            for (int column = 0; column < length; column++) {
                blocks[2 * (column * ROWS + row)] = grid[2 * (row * length + column)];
                blocks[2 * (column * ROWS + row) + 1] = grid[2 * (row * length + column) + 1];
            }
        }
        world.allToAll(blocks, BLOCK, MPI.DOUBLE, received, BLOCK, MPI.DOUBLE);
        for (int peer = 0; peer < ranks; peer++) {
            for (int row = 0; row < ROWS; row++) {
                System.arraycopy(
                        received, peer * BLOCK + 2 * row * ROWS, grid, 2 * (row * length + peer * ROWS), 2 * ROWS);
            }
        }
        transformRows();
    }

    /** Stockham's radix-2 algorithm, which needs no bit reversal, on all rows at once. */
    private void transformRows() {
        double[] from = grid;
        double[] to = blocks;
        for (int stride = 1; stride < length; stride *= 2) {
            for (int row = 0; row < grid.length; row += 2 * length) {
                pass(from, to, row, stride);
            }
            double[] spare = from;
            from = to;
            to = spare;
        }
        System.arraycopy(from, 0, grid, 0, grid.length);
    }

    private void pass(double[] from, double[] to, int row, int stride) {
        for (int i = 0; i < length / 2; i++) {
            int group = i & -stride;
            int a = row + 2 * i;
            int sum = a + 2 * group;
            int difference = sum + 2 * stride;
            double re = from[a] - from[a + length];
            double im = from[a + 1] - from[a + length + 1];
            to[sum] = from[a] + from[a + length];
            to[sum + 1] = from[a + 1] + from[a + length + 1];
            to[difference] = re * twiddles[2 * group] - im * twiddles[2 * group + 1];
            to[difference + 1] = re * twiddles[2 * group + 1] + im * twiddles[2 * group];
        }
    }

    private void check() {
        for (int i = 0; i < grid.length; i++) {
            int row = rank * ROWS + i / 2 / length;
            int column = i / 2 % length;
            Results.expectNear(grid[i], twiddles[2 * ((3 * row + column) % length) + i % 2], i);
        }
    }
}
