package io.gatun.mpj;

/**
 * The bounds of a datatype in array elements, by the rules of MPI-1: {@code MPI.LB} and {@code MPI.UB} mark a bound,
 * and a marked bound overrules all others in a derived type.
 */
public record Bounds(long lower, long upper, boolean lowerMarked, boolean upperMarked) {
    public static final Bounds EMPTY = new Bounds(0, 0, false, false);
    public static final Bounds ELEMENT = new Bounds(0, 1, false, false);

    private boolean isEmpty() {
        return lower == upper && !lowerMarked && !upperMarked;
    }

    public long extent() {
        return upper - lower;
    }

    /** The bounds of {@code count} copies, {@code stride} apart, from {@code offset} on. */
    public Bounds repeated(long offset, int count, long stride) {
        if (count == 0 || isEmpty()) {
            return EMPTY;
        }
        long last = Math.multiplyExact(count - 1L, stride);
        return new Bounds(
                Math.toIntExact(lower + offset + Math.min(0, last)),
                Math.toIntExact(upper + offset + Math.max(0, last)),
                lowerMarked,
                upperMarked);
    }

    public Bounds union(Bounds other) {
        if (isEmpty() || other.isEmpty()) {
            return isEmpty() ? other : this;
        }
        return new Bounds(
                lowerMarked == other.lowerMarked ? Math.min(lower, other.lower) : lowerMarked ? lower : other.lower,
                upperMarked == other.upperMarked ? Math.max(upper, other.upper) : upperMarked ? upper : other.upper,
                lowerMarked || other.lowerMarked,
                upperMarked || other.upperMarked);
    }
}
