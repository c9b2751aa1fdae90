package mpi;

/** The layout of {@link MPI#LONG_INT}: a {@code long} value and its index. Immutable. */
public final class LongInt extends Pair {
    LongInt() {
        super(MPI.LONG);
    }

    @Override
    protected Data newData() {
        return new Data();
    }

    /** One pair in a buffer, and as thread-safe as that. */
    public final class Data extends Indexed {
        public long getValue() {
            return getLong(VALUE);
        }

        public void putValue(long v) {
            putLong(VALUE, v);
        }
    }
}
