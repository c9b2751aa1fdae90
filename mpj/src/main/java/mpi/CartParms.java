package mpi;

/** A grid, and this process's place in it. The arrays belong to the caller; not thread-safe. */
public final class CartParms {
    public int[] dims;
    public boolean[] periods;
    public int[] coords;

    CartParms(int[] dims, boolean[] periods, int[] coords) {
        this.dims = dims;
        this.periods = periods;
        this.coords = coords;
    }
}
