package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Case;
import io.gatun.benchmarks.rank.Fixture;
import java.util.Arrays;
import java.util.List;

/**
 * Solves a Poisson problem on a cylinder, of which each rank holds some rows of n points. An iteration exchanges two
 * halo rows and sums two scalars. A step is one whole solve.
 */
final class ConjugateGradient implements Application {
    static final List<Case> CASES =
            List.of(Case.of("cg", ConjugateGradient::new).as(Case.Kind.FRESH).onlyAt(512));

    private static final int ROWS = 32;
    private static final int MAX_ITERATIONS = 2000;
    private static final double SQUARED_TOLERANCE = 1e-20;

    private final Fixture f;
    // A row has a zero at each end, and the grid has a halo row at each end.
    private final int width;
    private final int end;
    private final double[] solution;
    private final double[] b;
    private final double[] x;
    private final double[] r;
    private final double[] p;
    private final double[] q;

    private ConjugateGradient(Fixture f) {
        this.f = f;
        width = f.n() + 2;
        end = (ROWS + 1) * width;
        solution = new double[end + width];
        for (int row = 0; row < ROWS + 2; row++) {
            int globalRow = Math.floorMod(f.rank() * ROWS + row - 1, f.ranks() * ROWS);
            for (int column = 1; column <= f.n(); column++) {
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

    @Override
    public void step(int root) throws Exception {
        Arrays.fill(x, 0);
        System.arraycopy(b, 0, r, 0, b.length);
        System.arraycopy(b, 0, p, 0, b.length);
        double residual = dot(r, r);
        for (int iteration = 0; residual > SQUARED_TOLERANCE && iteration < MAX_ITERATIONS; iteration++) {
            shift(ROWS, f.right(), 0, f.left());
            shift(1, f.left(), ROWS + 1, f.right());
            laplace(p, q);
            double alpha = residual / dot(p, q);
            combine(x, 1, p, alpha);
            combine(r, 1, q, -alpha);
            double next = dot(r, r);
            combine(p, next / residual, r, 1);
            residual = next;
        }
    }

    private void shift(int row, int to, int haloRow, int from) throws Exception {
        f.send().buffer().put(0, p, row * width + 1, f.n());
        f.api().sendReceive(f.send(), to, f.receive(), from, f.n(), 0);
        f.receive().buffer().get(0, p, haloRow * width + 1, f.n());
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

    private double dot(double[] u, double[] v) throws Exception {
        double sum = 0;
        for (int i = width; i < end; i++) {
            sum += u[i] * v[i];
        }
        return f.api().sum(sum);
    }

    @Override
    public void check(int root) {
        for (int i = width; i < end; i++) {
            Application.expectNear(x[i], solution[i], i);
        }
    }
}
