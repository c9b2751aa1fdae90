package io.gatun.file;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * How collective calls share a file out: it is cut into windows, and a few ranks take turns at reading and writing them
 * for all. Immutable.
 *
 * @param aggregators how many ranks do that, spread over the nodes; 0 for up to four on each node
 * @param windowBytes the size of a window, from 64 bytes to 1 GiB; a multiple of the file system's stripe suits it best
 */
public record Aggregation(int aggregators, int windowBytes) {
    public static final Aggregation DEFAULT = new Aggregation(0, 1 << 20);

    private static final int PER_NODE = 4;

    public Aggregation {
        if (aggregators < 0) {
            throw new GatunException(Kind.ARGUMENT, "the number of aggregators, " + aggregators + ", is negative");
        }
        if (windowBytes < 64 || windowBytes > 1 << 30) {
            throw new GatunException(Kind.ARGUMENT, "a window has 64 bytes to 1 GiB, not " + windowBytes);
        }
    }

    /** The first rank of each node, then the second of each, and so on. */
    int[] choose(Channel ranks) {
        int[] seen = new int[ranks.size()];
        long[] order = new long[ranks.size()];
        Arrays.setAll(order, rank -> (long) seen[ranks.nodeOf(rank)]++ << Integer.SIZE | rank);
        Arrays.sort(order);
        int count = aggregators > 0
                ? Math.min(aggregators, order.length)
                : IntStream.of(seen).map(onNode -> Math.min(onNode, PER_NODE)).sum();
        int[] chosen = new int[count];
        Arrays.setAll(chosen, i -> (int) order[i]);
        return chosen;
    }
}
