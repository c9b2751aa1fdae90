package io.gatun.core.topology;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.Arrays;
import java.util.stream.IntStream;

/** A grid of ranks in row-major order, each of whose dimensions may wrap around. Immutable. */
public final class Cartesian implements Topology {
    private final int[] lengths;
    private final boolean[] periodic;
    private final int size;

    public Cartesian(int[] lengths, boolean[] periodic) {
        this.lengths = lengths.clone();
        this.periodic = periodic.clone();
        checkDimensions(periodic.length, "periods");
        long product = 1;
        for (int length : lengths) {
            product *= length;
            if (length < 1 || product > Integer.MAX_VALUE) {
                throw new GatunException(Kind.ARGUMENT, Arrays.toString(lengths) + " is not the shape of a grid");
            }
        }
        size = (int) product;
    }

    /**
     * The shape of a grid of {@code ranks} that keeps the positive entries of {@code fixed}. The zeros become lengths
     * that are as close to each other as possible, longest first.
     */
    public static int[] shapeFor(int ranks, int[] fixed) {
        int left = ranks;
        int free = 0;
        for (int length : fixed) {
            if (length == 0) {
                free++;
            } else {
                left = length > 0 && left % length == 0 ? left / length : 0;
            }
        }
        if (left < 1 || (free == 0 && left != 1)) {
            throw new GatunException(
                    Kind.ARGUMENT, ranks + " ranks do not fill a grid of the shape " + Arrays.toString(fixed));
        }
        int[] factors = Factors.balanced(left, free);
        int[] shape = fixed.clone();
        for (int i = 0, next = 0; i < shape.length; i++) {
            if (shape[i] == 0) {
                shape[i] = factors[next++];
            }
        }
        return shape;
    }

    public int size() {
        return size;
    }

    public int[] lengths() {
        return lengths.clone();
    }

    public boolean[] periodic() {
        return periodic.clone();
    }

    public int[] coordinatesOf(int rank) {
        Graph.checkRank(rank, size);
        int[] coordinates = new int[lengths.length];
        for (int i = lengths.length - 1, rest = rank; i >= 0; rest /= lengths[i--]) {
            coordinates[i] = rest % lengths[i];
        }
        return coordinates;
    }

    /** The rank at these coordinates, which wrap around in periodic dimensions. */
    public int rankAt(int... coordinates) {
        checkDimensions(coordinates.length, "coordinates");
        int rank = 0;
        for (int i = 0; i < lengths.length; i++) {
            if (isOutside(i, coordinates[i])) {
                throw new GatunException(Kind.ARGUMENT, Arrays.toString(coordinates) + " is outside the " + this);
            }
            rank = rank * lengths[i] + Math.floorMod(coordinates[i], lengths[i]);
        }
        return rank;
    }

    /** The rank {@code steps} away from {@code rank} along a dimension, or {@link Channel#NO_RANK} past the edge. */
    public int shift(int rank, int dimension, long steps) {
        if (dimension < 0 || dimension >= lengths.length) {
            throw new GatunException(Kind.ARGUMENT, "the " + this + " has no dimension " + dimension);
        }
        int[] coordinates = coordinatesOf(rank);
        long moved = coordinates[dimension] + steps;
        if (isOutside(dimension, moved)) {
            return Channel.NO_RANK;
        }
        coordinates[dimension] = Math.floorMod(moved, lengths[dimension]);
        return rankAt(coordinates);
    }

    /** The grid of the kept dimensions. */
    public Cartesian sub(boolean[] keep) {
        checkDimensions(keep.length, "flags");
        int[] kept = IntStream.range(0, keep.length).filter(i -> keep[i]).toArray();
        int[] subLengths = new int[kept.length];
        boolean[] subPeriodic = new boolean[kept.length];
        for (int i = 0; i < kept.length; i++) {
            subLengths[i] = lengths[kept[i]];
            subPeriodic[i] = periodic[kept[i]];
        }
        return new Cartesian(subLengths, subPeriodic);
    }

    /** The ranks of the {@link #sub} grid that holds {@code rank}, in that grid's order. */
    public int[] ranksOfSub(boolean[] keep, int rank) {
        Cartesian sub = sub(keep);
        int[] coordinates = coordinatesOf(rank);
        int[] ranks = new int[sub.size];
        for (int subRank = 0; subRank < ranks.length; subRank++) {
            int[] inSub = sub.coordinatesOf(subRank);
            for (int i = 0, next = 0; i < keep.length; i++) {
                if (keep[i]) {
                    coordinates[i] = inSub[next++];
                }
            }
            ranks[subRank] = rankAt(coordinates);
        }
        return ranks;
    }

    /** For each dimension, the neighbour below and then the one above. */
    @Override
    public int[] sources(int rank) {
        int[] neighbours = new int[2 * lengths.length];
        Arrays.setAll(neighbours, i -> shift(rank, i / 2, i % 2 == 0 ? -1 : 1));
        return neighbours;
    }

    @Override
    public int[] destinations(int rank) {
        return sources(rank);
    }

    private boolean isOutside(int dimension, long coordinate) {
        return !periodic[dimension] && (coordinate < 0 || coordinate >= lengths[dimension]);
    }

    private void checkDimensions(int given, String what) {
        if (given != lengths.length) {
            throw new GatunException(Kind.ARGUMENT, given + " " + what + " do not go with the " + this);
        }
    }

    @Override
    public String toString() {
        return "grid " + Arrays.toString(lengths);
    }
}
