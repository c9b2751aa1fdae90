package io.gatun.core.memory;

/**
 * Bounds the node regions that one rank maps. Those of dropped communicators go only when the collector runs, which it
 * would never do on their account. Only for the engine's owner.
 */
public final class RegionBudget {
    /** A region is refused if both limits are reached. The bytes are this rank's share. */
    private static final int MOST_REGIONS = 256;

    private static final long MOST_BYTES = 128L << 20;
    private static final int COLLECT_FROM = MOST_REGIONS / 2;

    private int regions;
    private long bytes;
    private long requestsBetweenCollections;
    private long requestsUntilCollection;

    /** Returns false if there is no room for another region. */
    public boolean take(long share) {
        if (regions >= COLLECT_FROM && --requestsUntilCollection < 0) {
            // Regions that are in use survive, so a program that keeps many is collected ever more seldom.
            requestsBetweenCollections = Math.max(COLLECT_FROM, 2 * requestsBetweenCollections);
            requestsUntilCollection = requestsBetweenCollections;
            System.gc();
        }
        if (regions >= MOST_REGIONS && bytes >= MOST_BYTES) {
            return false;
        }
        regions++;
        bytes += share;
        return true;
    }

    public void give(long share) {
        bytes -= share;
        if (--regions < COLLECT_FROM / 2) {
            requestsBetweenCollections = 0;
            requestsUntilCollection = 0;
        }
    }
}
