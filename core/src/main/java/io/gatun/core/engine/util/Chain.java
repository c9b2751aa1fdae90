package io.gatun.core.engine.util;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A first-in, first-out list whose items own their nodes, so that adding and removing anywhere allocate nothing. */
public final class Chain<T> {
    /** An item's place in at most one chain. */
    public static final class Node<T> {
        public final T item;
        private @Nullable Chain<T> chain;
        private @Nullable Node<T> previous;
        private @Nullable Node<T> next;

        public Node(T item) {
            this.item = item;
        }

        @Nullable
        public Chain<T> chain() {
            return chain;
        }

        @Nullable
        public Node<T> next() {
            return next;
        }

        /** Leaves its chain, if it is in one. */
        public void remove() {
            Chain<T> owner = chain;
            if (owner == null) {
                return;
            }
            if (previous == null) {
                owner.head = next;
            } else {
                previous.next = next;
            }
            if (next == null) {
                owner.tail = previous;
            } else {
                next.previous = previous;
            }
            chain = null;
            previous = null;
            next = null;
        }
    }

    /** Under which key {@link KeyedChains} keeps this chain. */
    long key;

    @Nullable
    Chain<T> nextInBucket;

    private @Nullable Node<T> head;
    private @Nullable Node<T> tail;

    public boolean isEmpty() {
        return head == null;
    }

    @Nullable
    public Node<T> head() {
        return head;
    }

    @Nullable
    public T first() {
        return head == null ? null : head.item;
    }

    @Nullable
    public T removeFirst() {
        Node<T> first = head;
        if (first == null) {
            return null;
        }
        first.remove();
        return first.item;
    }

    /** A copy, for the cold paths that change the chain while they go through it. */
    public List<T> toList() {
        List<T> items = new ArrayList<>();
        for (Node<T> node = head; node != null; node = node.next) {
            items.add(node.item);
        }
        return items;
    }

    /** Appends the node, unless it is in a chain already. */
    public void add(Node<T> node) {
        if (node.chain != null) {
            return;
        }
        node.chain = this;
        node.previous = tail;
        if (tail == null) {
            head = node;
        } else {
            tail.next = node;
        }
        tail = node;
    }
}
