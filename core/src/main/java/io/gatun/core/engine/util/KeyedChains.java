package io.gatun.core.engine.util;

import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A queue for each key. The key added to last stays outside the hash table, because programs tend to use one source and
 * tag many times in a row.
 */
final class KeyedChains<T> {
    private static final int MOST_SPARES = 256;

    private final ChainTable<T> others = new ChainTable<>();
    private final ArrayDeque<Chain<T>> spares = new ArrayDeque<>(0);
    private Chain<T> recent = new Chain<>();

    @Nullable
    T first(long key) {
        Chain<T> chain = recent.key == key ? recent : others.get(key);
        return chain == null ? null : chain.first();
    }

    void add(long key, Chain.Node<T> node) {
        if (recent.key != key) {
            makeRecent(key);
        }
        recent.add(node);
    }

    private void makeRecent(long key) {
        Chain<T> next = others.remove(key);
        if (!recent.isEmpty()) {
            others.add(recent);
            next = next != null ? next : spares.isEmpty() ? new Chain<>() : spares.pop();
        } else if (next != null) {
            retire(recent);
        } else {
            next = recent;
        }
        next.key = key;
        recent = next;
    }

    @SuppressWarnings("ReferenceEquality") // Chains have no value.
    void remove(Chain.Node<T> node) {
        Chain<T> chain = node.chain();
        node.remove();
        if (chain != recent && chain != null && chain.isEmpty()) {
            others.remove(chain.key);
            retire(chain);
        }
    }

    private void retire(Chain<T> chain) {
        if (spares.size() < MOST_SPARES) {
            spares.push(chain);
        }
    }

    /** Every item, in no particular order. */
    List<T> toList() {
        List<T> items = recent.toList();
        for (Chain<T> chain : others.toList()) {
            items.addAll(chain.toList());
        }
        return items;
    }
}
