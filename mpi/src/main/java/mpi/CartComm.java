package mpi;

import io.gatun.Communicator;
import io.gatun.Topologies;
import io.gatun.core.GatunException;
import io.gatun.core.topology.Cartesian;
import io.gatun.facade.Arguments;
import org.jspecify.annotations.Nullable;

/** A communicator whose ranks form a grid, in row-major order. See {@link Comm} for the rules on threads. */
public final class CartComm extends Intracomm {
    CartComm(@Nullable Communicator communicator, Errors errors) {
        super(communicator, errors);
    }

    @Override
    CartComm wrap(Communicator communicator) {
        return new CartComm(communicator, inheritedErrors());
    }

    @Override
    public CartComm clone() {
        return Clones.of(this::dup);
    }

    @Override
    public CartComm dup() throws MPIException {
        return (CartComm) super.dup();
    }

    @Override
    public CartComm iDup() throws MPIException {
        return (CartComm) super.iDup();
    }

    @Override
    public CartComm dupWithInfo(Info info) throws MPIException {
        return (CartComm) super.dupWithInfo(info);
    }

    static Cartesian grid(int[] dims, boolean[] periods) {
        return new Cartesian(dims, Arguments.first(periods, Arguments.given(dims, "dimensions").length, "periods"));
    }

    private Cartesian grid() {
        return topology(Cartesian.class);
    }

    public CartParms getTopo() throws MPIException {
        return errors.call(() -> new CartParms(grid(), rank()));
    }

    /** The rank at these coordinates, which wrap around in periodic dimensions. */
    public int getRank(int[] coords) throws MPIException {
        return errors.call(() -> grid().rankAt(Arguments.first(coords, grid().lengths().length, "coordinates")));
    }

    public int[] getCoords(int rank) throws MPIException {
        return errors.call(() -> grid().coordinatesOf(rank));
    }

    /** The ranks {@code disp} steps below and above this one in a dimension. */
    public ShiftParms shift(int direction, int disp) throws MPIException {
        return errors.call(() ->
                new ShiftParms(grid().shift(rank(), direction, -(long) disp), grid().shift(rank(), direction, disp)));
    }

    /** Splits the grid into grids of the dimensions that remain. */
    public CartComm sub(boolean[] remainDims) throws MPIException {
        return errors.call(() -> {
            boolean[] keep = Arguments.first(remainDims, grid().lengths().length, "flags");
            return shaped(wrap(Topologies.subGrid(communicator(), grid(), keep)), grid().sub(keep));
        });
    }

    /** This process's rank in such a grid, or {@link MPI#UNDEFINED}. */
    public int map(int[] dims, boolean[] periods) throws MPIException {
        return errors.call(() -> rankAmongFirst(grid(dims, periods).size()));
    }

    /** Replaces the zeros in {@code dims} so that the grid has {@code nnodes} ranks and is as square as possible. */
    public static void createDims(int nnodes, int[] dims) throws MPIException {
        Errors.WORLD.run(() -> {
            int[] fixed = Arguments.given(dims, "dimensions");
            try {
                System.arraycopy(Cartesian.shapeFor(nnodes, fixed), 0, dims, 0, dims.length);
            } catch (GatunException e) {
                throw new Failure(MPI.ERR_DIMS, String.valueOf(e.getMessage()), e);
            }
        });
    }
}
