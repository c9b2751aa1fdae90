import java.util.Arrays;
import mpi.Intracomm;
import mpi.MPI;

/**
 * A matrix times a vector in the dialect of MPJ Express: rank 0 deals out the rows as objects.
 *
 * <pre>bin/mpjrun -np 4 examples/MpjMatrix.java [ROWS_PER_RANK]</pre>
 */
public class MpjMatrix {
    public static void main(String[] args) {
        String[] own = MPI.Init(args);
        Intracomm world = MPI.COMM_WORLD;
        int rows = own.length > 0 ? Integer.parseInt(own[0]) : 100;
        int n = rows * world.Size();

        double[][] matrix = new double[n][];
        double[] vector = new double[n];
        if (world.Rank() == 0) {
            for (int i = 0; i < n; i++) {
                matrix[i] = new double[n];
                Arrays.fill(matrix[i], 0, i + 1, 1);
            }
            Arrays.fill(vector, 1);
        }
        double[][] mine = new double[rows][];
        world.Scatter(matrix, 0, rows, MPI.OBJECT, mine, 0, rows, MPI.OBJECT, 0);
        world.Bcast(vector, 0, n, MPI.DOUBLE, 0);

        double[] product = new double[n];
        int first = world.Rank() * rows;
        for (int i = 0; i < rows; i++) {
            for (int j = 0; j < n; j++) {
                product[first + i] += mine[i][j] * vector[j];
            }
        }
        world.Gather(product, first, rows, MPI.DOUBLE, product, 0, rows, MPI.DOUBLE, 0);
        if (world.Rank() == 0) {
            for (int i = 0; i < n; i++) {
                if (product[i] != i + 1) { // Row i has that many ones.
                    throw new AssertionError("element " + i + " of the product is " + product[i]);
                }
            }
            System.out.println("the " + n + " elements of the product add up to "
                    + (long) Arrays.stream(product).sum());
        }
        MPI.Finalize();
    }
}
