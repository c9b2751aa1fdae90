package io.gatun.core.data;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;

/**
 * Where an element starts and ends.
 *
 * @param lower the lower bound; the next element starts {@code upper - lower} bytes further on
 * @param first the lowest byte of data
 * @param end just past the highest byte of data
 * @param alignment the width of the widest primitive
 * @param explicit whether a resize set the bounds; such bounds overrule all others in a derived type
 */
record Bounds(long lower, long upper, long first, long end, int alignment, boolean explicit) {
    static final Bounds EMPTY = of(0, 1);

    static Bounds of(long size, int alignment) {
        return new Bounds(0, size, 0, size, alignment, false);
    }

    Bounds resized(long lowerBound, long extent) {
        try {
            return new Bounds(lowerBound, Math.addExact(lowerBound, extent), first, end, alignment, true);
        } catch (ArithmeticException e) {
            throw new GatunException(
                    Kind.TYPE, "lower bound " + lowerBound + " plus extent " + extent + " overflows a long", e);
        }
    }

    /** The bounds of {@code count} copies, {@code stride} apart, from {@code offset} on. */
    Bounds repeated(long offset, long count, long stride) {
        if (count == 0 || !(explicit || hasData())) {
            return EMPTY;
        }
        long last = Math.multiplyExact(count - 1, stride);
        long down = Math.addExact(offset, Math.min(0, last));
        long up = Math.addExact(offset, Math.max(0, last));
        return new Bounds(
                Math.addExact(lower, down),
                Math.addExact(upper, up),
                hasData() ? Math.addExact(first, down) : 0,
                hasData() ? Math.addExact(end, up) : 0,
                alignment,
                explicit);
    }

    Bounds union(Bounds other) {
        boolean ownBounds = explicit || (!other.explicit && hasData());
        boolean otherBounds = other.explicit || (!explicit && other.hasData());
        Bounds a = ownBounds ? this : other;
        Bounds b = otherBounds ? other : this;
        Bounds c = hasData() ? this : other;
        Bounds d = other.hasData() ? other : this;
        return new Bounds(
                Math.min(a.lower, b.lower),
                Math.max(a.upper, b.upper),
                Math.min(c.first, d.first),
                Math.max(c.end, d.end),
                Math.max(alignment, other.alignment),
                explicit || other.explicit);
    }

    /** Rounds the extent up to the alignment, as a C compiler does for a struct. */
    Bounds padded() {
        long padding = explicit ? 0 : Math.floorMod(Math.subtractExact(lower, upper), alignment);
        return new Bounds(lower, Math.addExact(upper, padding), first, end, alignment, explicit);
    }

    private boolean hasData() {
        return end > first;
    }
}
