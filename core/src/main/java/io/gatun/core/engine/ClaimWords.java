package io.gatun.core.engine;

import io.gatun.core.memory.SharedHeap;
import java.util.ArrayList;
import java.util.List;
import org.agrona.BitUtil;
import org.agrona.collections.LongArrayList;

/** A pool of the words, one to a cache line of library memory, on which the two ends of a copy claim its pieces. */
final class ClaimWords implements AutoCloseable {
    private static final int WORDS_AT_ONCE = 64;

    private final SharedHeap heap;
    private final LongArrayList free = new LongArrayList();
    private final List<SharedHeap.Lease> leases = new ArrayList<>();

    ClaimWords(SharedHeap heap) {
        this.heap = heap;
    }

    /** Returns {@link DirectCopy#ALONE} if there is no shared memory for another word. */
    long take() {
        if (free.isEmpty()) {
            SharedHeap.Lease words = heap.lease((long) WORDS_AT_ONCE * BitUtil.CACHE_LINE_LENGTH);
            if (words == null) {
                return DirectCopy.ALONE;
            }
            leases.add(words);
            for (long word = 0; word < WORDS_AT_ONCE; word++) {
                free.addLong(words.address() + word * BitUtil.CACHE_LINE_LENGTH);
            }
        }
        return free.removeAt(free.size() - 1);
    }

    /** The word that {@link #take()} would return. */
    long next() {
        long word = take();
        if (word != DirectCopy.ALONE) {
            give(word);
        }
        return word;
    }

    void give(long address) {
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
