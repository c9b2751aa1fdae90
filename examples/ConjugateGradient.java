import java.nio.DoubleBuffer;
import java.util.Locale;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;

/**
 * Solves Poisson's equation on the unit square by conjugate gradients, and checks the answer. Each rank holds a band of
 * the grid's rows. It is written for Open MPI's Java API and uses nothing else.
 *
 * <pre>bin/gatun run -n 4 examples/ConjugateGradient.java [POINTS_PER_SIDE]</pre>
 */
public final class ConjugateGradient {
    private static final double TOLERANCE = 1e-11;
    private static final double ALLOWED_ERROR = 1e-8;
    private static final int HALO_TAG = 1;

    private final Intracomm world = MPI.COMM_WORLD;
    private final int side;
    private final int firstRow;
    private final int rows;
    private final int above;
    private final int below;
    private final double[] solution;
    private final double[] residual;
    private final double[] product;
    /** The search direction, between two halo rows that hold the neighbours' edges or the boundary's zeros. */
    private final DoubleBuffer direction;

    private ConjugateGradient(int side) throws MPIException {
        int rank = world.getRank();
        int size = world.getSize();
        this.side = side;
        firstRow = side * rank / size;
        rows = side * (rank + 1) / size - firstRow;
        above = rank > 0 ? rank - 1 : MPI.PROC_NULL;
        below = rank < size - 1 ? rank + 1 : MPI.PROC_NULL;
        solution = new double[rows * side];
        residual = new double[rows * side];
        product = new double[rows * side];
        direction = MPI.newDoubleBuffer((rows + 2) * side);
    }

    public static void main(String[] args) throws MPIException {
        MPI.Init(args);
        int ranks = MPI.COMM_WORLD.getSize();
        int side = args.length > 0 ? Integer.parseInt(args[0]) : Math.max(256, ranks);
        if (side < ranks) {
            throw new IllegalArgumentException("a grid of " + side + " rows is too small for " + ranks + " ranks");
        }
        ConjugateGradient problem = new ConjugateGradient(side);
        double start = MPI.wtime();
        int iterations = problem.solve();
        double seconds = MPI.wtime() - start;
        double error = problem.largestError();
        boolean correct = error < ALLOWED_ERROR;
        if (MPI.COMM_WORLD.getRank() == 0) {
            System.out.printf(
                    Locale.ROOT,
                    "Poisson on a %d x %d grid, %d ranks: %d iterations in %.2f s, largest error %.1e: %s%n",
                    side,
                    side,
                    ranks,
                    iterations,
                    seconds,
                    error,
                    correct ? "correct" : "WRONG");
        }
        MPI.Finalize();
        if (!correct) {
            System.exit(1);
        }
    }

    /** The five-point stencil is exact for this function, so only the solver's error remains. */
    private static double exact(double x, double y) {
        return (x - x * x * x) * (y - y * y);
    }

    /** Minus the Laplacian of {@link #exact}. */
    private static double source(double x, double y) {
        return 6 * x * (y - y * y) + 2 * (x - x * x * x);
    }

    private double x(int point) {
        return (point % side + 1.0) / (side + 1);
    }

    private double y(int point) {
        int row = firstRow + point / side;
        return (row + 1.0) / (side + 1);
    }

    private int solve() throws MPIException {
        double spacing = 1.0 / (side + 1);
        double own = 0;
        for (int i = 0; i < residual.length; i++) {
            residual[i] = spacing * spacing * source(x(i), y(i));
            direction.put(side + i, residual[i]);
            own += residual[i] * residual[i];
        }
        double norm = reduce(own, MPI.SUM);
        double goal = norm * TOLERANCE * TOLERANCE;
        int iterations = 0;
        for (; norm > goal && iterations < 10 * side; iterations++) {
            exchangeHalos();
            double step = norm / reduce(applyStencil(), MPI.SUM);
            double newNorm = reduce(advance(step), MPI.SUM);
            turn(newNorm / norm);
            norm = newNorm;
        }
        return iterations;
    }

    private void exchangeHalos() throws MPIException {
        shift(1, above, rows + 1, below);
        shift(rows, below, 0, above);
    }

    private void shift(int sentRow, int to, int receivedRow, int from) throws MPIException {
        DoubleBuffer sent = MPI.slice(direction, sentRow * side);
        DoubleBuffer received = MPI.slice(direction, receivedRow * side);
        world.sendRecv(sent, side, MPI.DOUBLE, to, HALO_TAG, received, side, MPI.DOUBLE, from, HALO_TAG);
    }

    /** Multiplies the direction by the matrix, and gives this rank's part of the product of the two. */
    private double applyStencil() {
        double sum = 0;
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < side; column++) {
                int at = (row + 1) * side + column;
                double left = column > 0 ? direction.get(at - 1) : 0;
                double right = column < side - 1 ? direction.get(at + 1) : 0;
                double value =
                        4 * direction.get(at) - left - right - direction.get(at - side) - direction.get(at + side);
                product[at - side] = value;
                sum += value * direction.get(at);
            }
        }
        return sum;
    }

    /** Steps along the direction, and gives this rank's part of the new residual's square. */
    private double advance(double step) {
        double sum = 0;
        for (int i = 0; i < solution.length; i++) {
            solution[i] += step * direction.get(side + i);
            residual[i] -= step * product[i];
            sum += residual[i] * residual[i];
        }
        return sum;
    }

    private void turn(double keep) {
        for (int i = 0; i < residual.length; i++) {
            direction.put(side + i, residual[i] + keep * direction.get(side + i));
        }
    }

    private double largestError() throws MPIException {
        double largest = 0;
        for (int i = 0; i < solution.length; i++) {
            largest = Math.max(largest, Math.abs(solution[i] - exact(x(i), y(i))));
        }
        return reduce(Double.isNaN(largest) ? Double.POSITIVE_INFINITY : largest, MPI.MAX);
    }

    private double reduce(double own, Op op) throws MPIException {
        double[] value = {own};
        world.allReduce(value, 1, MPI.DOUBLE, op);
        return value[0];
    }
}
