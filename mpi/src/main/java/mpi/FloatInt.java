package mpi;

/** The layout of {@link MPI#FLOAT_INT}: a {@code float} value and its index. Immutable. */
public final class FloatInt extends Pair {
    FloatInt() {
        super(MPI.FLOAT);
    }

    @Override
    protected Data newData() {
        return new Data();
    }

    /** One pair in a buffer, and as thread-safe as that. */
    public final class Data extends Indexed {
        public float getValue() {
            return getFloat(VALUE);
        }

        public void putValue(float v) {
            putFloat(VALUE, v);
        }
    }
}
