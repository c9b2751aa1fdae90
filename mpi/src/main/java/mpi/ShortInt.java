package mpi;

/** The layout of {@link MPI#SHORT_INT}: a {@code short} value and its index. Immutable. */
public final class ShortInt extends Pair {
    ShortInt() {
        super(MPI.SHORT);
    }

    @Override
    protected Data newData() {
        return new Data();
    }

    /** One pair in a buffer, and as thread-safe as that. */
    public final class Data extends Indexed {
        public short getValue() {
            return getShort(VALUE);
        }

        public void putValue(short v) {
            putShort(VALUE, v);
        }
    }
}
