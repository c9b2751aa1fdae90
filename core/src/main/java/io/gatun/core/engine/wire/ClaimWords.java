package io.gatun.core.engine.wire;

import io.gatun.core.memory.SharedHeap;
import java.util.ArrayList;
import java.util.List;
import org.agrona.BitUtil;
import org.agrona.collections.LongArrayList;

/** A pool of the words, one to a cache line of library memory, on which the two ends of a copy claim its pieces. */
public final class ClaimWords implements AutoCloseable {
    public static final long NONE = 0;

    private static final int WORDS_AT_ONCE = 64;

    private final SharedHeap heap;
    private final LongArrayList free = new LongArrayList();
    private final List<SharedHeap.Lease> leases = new ArrayList<>();

    public ClaimWords(SharedHeap heap) {
        this.heap = heap;
    }

    /** Returns {@link #NONE} if there is no shared memory for another word. */
    public long take() {
        if (free.isEmpty()) {
            SharedHeap.Lease words = heap.lease((long) WORDS_AT_ONCE * BitUtil.CACHE_LINE_LENGTH);
            if (words == null) {
                return NONE;
            }
            leases.add(words);
            for (long word = 0; word < WORDS_AT_ONCE; word++) {
                free.addLong(words.address() + word * BitUtil.CACHE_LINE_LENGTH);
            }
        }
        return free.removeAt(free.size() - 1);
    }

    /** The word that {@link #take()} would return. */
    public long next() {
        long word = take();
        if (word != NONE) {
            give(word);
        }
        return word;
    }

    public void give(long address) {
        free.addLong(address);
    }

    @Override
    public void close() {
        for (SharedHeap.Lease lease : leases) {
            lease.free().run();
        }
        leases.clear();
    }
}
