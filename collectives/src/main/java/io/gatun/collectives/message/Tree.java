package io.gatun.collectives.message;

import io.gatun.collectives.Call;

/**
 * The k-nomial tree over places 0 to n - 1, with its root at 0. The subtree of a place is the {@link #span} places from
 * it on, so subtrees keep the order of ranks. The children of a place are {@code j * radix^i} above it.
 */
final class Tree {
    private Tree() {}

    /** A power of the radix; the subtree is cut short at the last place. */
    static int span(int place, int size, int radix) {
        int span = 1;
        while (span < size && place % (span * radix) == 0) {
            span *= radix;
        }
        return span;
    }

    /** The rank of this rank's parent. */
    static int parent(Call call, int root, int radix) {
        int place = place(call, root);
        return rank(call, root, place - place % (span(place, call.size(), radix) * radix));
    }

    /** This rank's place in a tree whose root is the rank {@code root}. */
    static int place(Call call, int root) {
        return Math.floorMod(call.rank() - root, call.size());
    }

    static int rank(Call call, int root, int place) {
        return (place + root) % call.size();
    }
}
