package io.gatun.core.engine.util;

import io.gatun.core.Channel;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * MPI's matching for one context, in constant time: a message goes to the oldest receive that fits it, and a receive
 * takes the oldest message that fits it.
 *
 * <p>A receive has one of four shapes, by which of source and tag are wildcards, and waits in the queue of its pattern.
 * A message looks at the head of one queue for each shape in use. An unexpected message waits in one queue for each
 * shape that receives have ever used.
 *
 * @param <R> receives
 * @param <M> messages
 */
public final class Matcher<R, M> {
    private static final int ANY_SOURCE_SHAPE = 1;
    private static final int ANY_TAG_SHAPE = 2;
    private static final int ANYTHING = ANY_SOURCE_SHAPE | ANY_TAG_SHAPE;
    private static final int SHAPES = 4;

    /** A receive's place in the matcher. Reusable. */
    public static final class Posting<R> {
        private final R receive;
        private final Chain.Node<Posting<R>> node = new Chain.Node<>(this);
        private long sequence;
        private int shape;

        public Posting(R receive) {
            this.receive = receive;
        }

        public boolean isPosted() {
            return node.chain() != null;
        }
    }

    /** An unexpected message's place in the matcher. Reusable. */
    public static final class Parking<M> {
        private final M message;
        private final Chain.Node<Parking<M>> inOrder = new Chain.Node<>(this);
        private final Chain.Node<Parking<M>> byBoth = new Chain.Node<>(this);
        private final Chain.Node<Parking<M>> byTag = new Chain.Node<>(this);
        private final Chain.Node<Parking<M>> bySource = new Chain.Node<>(this);
        private int source;
        private int tag;

        public Parking(M message) {
            this.message = message;
        }

        private Chain.Node<Parking<M>> node(int shape) {
            return shape == 0 ? byBoth : shape == ANY_SOURCE_SHAPE ? byTag : bySource;
        }
    }

    private final KeyedChains<Posting<R>> posted = new KeyedChains<>();
    private final int[] postedOfShape = new int[SHAPES];
    private int postedCount;
    private long nextSequence;

    private final Chain<Parking<M>> arrivalOrder = new Chain<>();
    private final KeyedChains<Parking<M>> unexpected = new KeyedChains<>();
    private int indexedShapes;

    /** Whether no receive and no message waits. */
    public boolean isEmpty() {
        return postedCount == 0 && arrivalOrder.isEmpty();
    }

    public boolean hasReceives() {
        return postedCount != 0;
    }

    public void post(Posting<R> posting, int source, int tag) {
        posting.sequence = nextSequence++;
        posting.shape = shapeOf(source, tag);
        posted.add(key(source, tag, 0), posting.node);
        postedOfShape[posting.shape]++;
        postedCount++;
    }

    public void withdraw(Posting<R> posting) {
        posted.remove(posting.node);
        postedOfShape[posting.shape]--;
        postedCount--;
    }

    /** Whether a receive with exactly this pattern waits. */
    public boolean isPosted(int source, int tag) {
        return posted.first(key(source, tag, 0)) != null;
    }

    /** Removes and returns the oldest receive that fits a message. */
    public @Nullable R matchReceive(int source, int tag) {
        Posting<R> oldest = oldestPosting(source, tag);
        if (oldest == null) {
            return null;
        }
        withdraw(oldest);
        return oldest.receive;
    }

    /** As {@link #matchReceive}, but it stays posted. */
    @Nullable
    public R findReceive(int source, int tag) {
        Posting<R> oldest = oldestPosting(source, tag);
        return oldest == null ? null : oldest.receive;
    }

    private @Nullable Posting<R> oldestPosting(int source, int tag) {
        Posting<R> oldest = postedOfShape[0] == 0 ? null : posted.first(key(source, tag, 0));
        if (postedCount != postedOfShape[0]) {
            for (int shape = 1; shape < SHAPES; shape++) {
                Posting<R> candidate = postedOfShape[shape] == 0 ? null : posted.first(key(source, tag, shape));
                if (candidate != null && (oldest == null || candidate.sequence < oldest.sequence)) {
                    oldest = candidate;
                }
            }
        }
        return oldest;
    }

    public void park(Parking<M> parking, int source, int tag) {
        parking.source = source;
        parking.tag = tag;
        arrivalOrder.add(parking.inOrder);
        for (int shape = 0; shape < ANYTHING; shape++) {
            if ((indexedShapes & (1 << shape)) != 0) {
                unexpected.add(key(source, tag, shape), parking.node(shape));
            }
        }
    }

    public void unpark(Parking<M> parking) {
        parking.inOrder.remove();
        for (int shape = 0; shape < ANYTHING; shape++) {
            unexpected.remove(parking.node(shape));
        }
    }

    /** The oldest message that fits a receive. It stays parked. */
    public @Nullable M findMessage(int source, int tag) {
        Parking<M> oldest = arrivalOrder.first();
        int shape = shapeOf(source, tag);
        if (oldest != null && key(oldest.source, oldest.tag, shape) != key(source, tag, 0)) {
            if ((indexedShapes & (1 << shape)) == 0) {
                index(shape);
            }
            oldest = unexpected.first(key(source, tag, 0));
        }
        return oldest == null ? null : oldest.message;
    }

    private void index(int shape) {
        indexedShapes |= 1 << shape;
        for (Chain.Node<Parking<M>> node = arrivalOrder.head(); node != null; node = node.next()) {
            unexpected.add(key(node.item.source, node.item.tag, shape), node.item.node(shape));
        }
    }

    /** Oldest first. */
    public List<M> messages() {
        return arrivalOrder.toList().stream().map(parking -> parking.message).toList();
    }

    public List<R> receives() {
        return posted.toList().stream().map(posting -> posting.receive).toList();
    }

    private static int shapeOf(int source, int tag) {
        return (source == Channel.ANY_SOURCE ? ANY_SOURCE_SHAPE : 0) | (tag == Channel.ANY_TAG ? ANY_TAG_SHAPE : 0);
    }

    private static long key(int source, int tag, int shape) {
        long sourcePart = (shape & ANY_SOURCE_SHAPE) != 0 ? Channel.ANY_SOURCE : source;
        int tagPart = (shape & ANY_TAG_SHAPE) != 0 ? Channel.ANY_TAG : tag;
        return (sourcePart << Integer.SIZE) | Integer.toUnsignedLong(tagPart);
    }
}
