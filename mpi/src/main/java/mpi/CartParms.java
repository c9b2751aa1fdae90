package mpi;

import io.gatun.core.topology.Cartesian;

/** The shape of a Cartesian communicator, and this process's place in it. Immutable. */
public final class CartParms {
    private final int[] lengths;
    private final boolean[] periodic;
    private final int[] coordinates;

    CartParms(Cartesian grid, int rank) {
        this.lengths = grid.lengths();
        this.periodic = grid.periodic();
        this.coordinates = grid.coordinatesOf(rank);
    }

    public int getDimCount() {
        return lengths.length;
    }

    public int getDim(int i) {
        return lengths[i];
    }

    public boolean getPeriod(int i) {
        return periodic[i];
    }

    public int getCoord(int i) {
        return coordinates[i];
    }
}
