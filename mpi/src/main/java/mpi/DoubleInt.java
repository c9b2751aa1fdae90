package mpi;

/** The layout of {@link MPI#DOUBLE_INT}: a {@code double} value and its index. Immutable. */
public final class DoubleInt extends Pair {
    DoubleInt() {
        super(MPI.DOUBLE);
    }

    @Override
    protected Data newData() {
        return new Data();
    }

    /** One pair in a buffer, and as thread-safe as that. */
    public final class Data extends Indexed {
        public double getValue() {
            return getDouble(VALUE);
        }

        public void putValue(double v) {
            putDouble(VALUE, v);
        }
    }
}
