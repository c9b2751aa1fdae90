package mpi;

import static mpi.MPIException.wrapping;

import io.gatun.Communicator;
import io.gatun.Topologies;
import io.gatun.core.topology.Cartesian;
import io.gatun.facade.Arguments;

/** A communicator whose ranks form a grid, in row-major order. See {@link Comm} for the rules on threads. */
public final class Cartcomm extends Intracomm {
    private final Cartesian grid;

    Cartcomm(Communicator communicator, Cartesian grid) {
        super(communicator);
        this.grid = grid;
    }

    static Cartesian grid(int[] dims, boolean[] periods) {
        return wrapping(() ->
                new Cartesian(dims, Arguments.first(periods, Arguments.given(dims, "dimensions").length, "periods")));
    }

    @Override
    Comm wrap(Communicator duplicate) {
        return new Cartcomm(duplicate, grid);
    }

    @Override
    public int Topo_test() {
        return MPI.CART;
    }

    public CartParms Get() {
        return new CartParms(grid.lengths(), grid.periodic(), Coords(Rank()));
    }

    /** The rank at these coordinates, which wrap around in periodic dimensions. */
    public int Rank(int[] coords) {
        return wrapping(() -> grid.rankAt(Arguments.first(coords, grid.lengths().length, "coordinates")));
    }

    public int[] Coords(int rank) {
        return wrapping(() -> grid.coordinatesOf(rank));
    }

    /** The ranks {@code disp} steps below and above this one; {@link MPI#PROC_NULL} past an edge. */
    public ShiftParms Shift(int direction, int disp) {
        return new ShiftParms(neighbour(direction, -(long) disp), neighbour(direction, disp));
    }

    private int neighbour(int direction, long steps) {
        return Envelope.rankOf(wrapping(() -> grid.shift(Rank(), direction, steps)));
    }

    /** Splits the grid into grids of the dimensions that remain. */
    public Cartcomm Sub(boolean[] remain_dims) {
        boolean[] keep = wrapping(() -> Arguments.first(remain_dims, grid.lengths().length, "flags"));
        return wrapping(() -> new Cartcomm(Topologies.subGrid(communicator(), grid, keep), grid.sub(keep)));
    }

    /** This process's rank in such a grid, or {@link MPI#UNDEFINED}. */
    public int Map(int[] dims, boolean[] periods) {
        return rankAmongFirst(grid(dims, periods).size());
    }

    /** Replaces the zeros in {@code dims} so that the grid has {@code nnodes} ranks and is as square as possible. */
    public static void Dims_create(int nnodes, int[] dims) {
        int[] shape = wrapping(() -> Cartesian.shapeFor(nnodes, Arguments.given(dims, "dimensions")));
        System.arraycopy(shape, 0, dims, 0, shape.length);
    }
}
