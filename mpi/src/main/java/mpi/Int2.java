package mpi;

/** The layout of {@link MPI#INT2}: an {@code int} value and its index. Immutable. */
public final class Int2 extends Pair {
    Int2() {
        super(MPI.INT);
    }

    @Override
    protected Data newData() {
        return new Data();
    }

    /** One pair in a buffer, and as thread-safe as that. */
    public final class Data extends Indexed {
        public int getValue() {
            return getInt(VALUE);
        }

        public void putValue(int v) {
            putInt(VALUE, v);
        }
    }
}
