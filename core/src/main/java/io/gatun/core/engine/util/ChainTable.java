package io.gatun.core.engine.util;

import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/**
 * Chains by their keys. Neighbouring keys get neighbouring buckets, since programs count their tags up or down: a table
 * that scatters them, as Agrona's do, misses the cache at every step once a backlog has outgrown it.
 */
final class ChainTable<T> {
    private @Nullable Chain<T>[] buckets = newBuckets(2);
    private int size;

    @SuppressWarnings("unchecked") // Java has no generic arrays.
    private static <T> @Nullable Chain<T>[] newBuckets(int count) {
        return (Chain<T>[]) new Chain<?>[count];
    }

    /** Keys that differ only in the bits of an index never collide, and any others do by chance alone. */
    private int bucketOf(long key) {
        int mask = buckets.length - 1;
        return ((int) key + Hashing.hash(key & ~mask)) & mask;
    }

    @Nullable
    Chain<T> get(long key) {
        Chain<T> chain = size == 0 ? null : buckets[bucketOf(key)];
        while (chain != null && chain.key != key) {
            chain = chain.nextInBucket;
        }
        return chain;
    }

    /** No chain in the table may have its key. */
    void add(Chain<T> chain) {
        if (2 * size == buckets.length) {
            List<Chain<T>> chains = toList();
            buckets = newBuckets(2 * buckets.length);
            for (Chain<T> moved : chains) {
                link(moved);
            }
        }
        link(chain);
        size++;
    }

    private void link(Chain<T> chain) {
        int bucket = bucketOf(chain.key);
        chain.nextInBucket = buckets[bucket];
        buckets[bucket] = chain;
    }

    @Nullable
    Chain<T> remove(long key) {
        if (size == 0) {
            return null;
        }
        int bucket = bucketOf(key);
        Chain<T> before = null;
        for (Chain<T> chain = buckets[bucket]; chain != null; before = chain, chain = chain.nextInBucket) {
            if (chain.key == key) {
                if (before == null) {
                    buckets[bucket] = chain.nextInBucket;
                } else {
                    before.nextInBucket = chain.nextInBucket;
                }
                chain.nextInBucket = null;
                size--;
                return chain;
            }
        }
        return null;
    }

    /** In no particular order. */
    List<Chain<T>> toList() {
        List<Chain<T>> chains = new ArrayList<>(size);
        for (Chain<T> first : buckets) {
            for (Chain<T> chain = first; chain != null; chain = chain.nextInBucket) {
                chains.add(chain);
            }
        }
        return chains;
    }
}
