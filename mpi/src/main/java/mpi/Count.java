package mpi;

import org.jspecify.annotations.Nullable;

/** A number of elements that may not fit an int. Mutable, and not thread-safe. */
@SuppressWarnings({"rawtypes", "ComparableType"}) // Compiled programs call compareTo(Object).
public final class Count implements Comparable {
    private long count;

    public Count(long count) {
        this.count = count;
    }

    public long getCount() {
        return count;
    }

    public void setCount(long count) {
        this.count = count;
    }

    @Override
    public boolean equals(@Nullable Object obj) {
        return obj instanceof Count other && count == other.count;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(count);
    }

    /** Any object that is not a count is greater. */
    @Override
    public int compareTo(Object obj) {
        return obj instanceof Count other ? Long.compare(count, other.count) : -1;
    }
}
