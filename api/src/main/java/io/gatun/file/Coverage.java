package io.gatun.file;

import java.util.BitSet;
import java.util.List;

/** Finds the stretches of a window that some ranks' places cover, which may overlap and leave gaps. Not thread-safe. */
final class Coverage {
    /** Receives a stretch by its offsets in the file. */
    interface Stretches {
        void accept(long start, long end);
    }

    private Coverage() {}

    /** Reports each longest stretch, in order. All places lie in the {@code bytes} from {@code origin} on. */
    static void forEach(List<Vectors> lists, long origin, int bytes, Stretches stretches) {
        int grain = grainOf(lists, origin);
        long[] words = new long[(bytes >> grain) / Long.SIZE + 1];
        for (Vectors places : lists) {
            for (int vector = 0; vector < places.size(); vector++) {
                mark(
                        words,
                        (int) ((places.start(vector) - origin) >> grain),
                        (int) (places.width(vector) >> grain),
                        (int) (places.stride(vector) >> grain),
                        (int) ((places.end(vector) - origin) >> grain));
            }
        }
        BitSet covered = BitSet.valueOf(words);
        for (int start = covered.nextSetBit(0); start >= 0; ) {
            int end = covered.nextClearBit(start);
            stretches.accept(origin + ((long) start << grain), origin + ((long) end << grain));
            start = covered.nextSetBit(end);
        }
    }

    /** The logarithm of the most bytes that one bit can stand for. */
    private static int grainOf(List<Vectors> lists, long origin) {
        long bits = 1L << 30;
        for (Vectors places : lists) {
            for (int vector = 0; vector < places.size(); vector++) {
                bits |= (places.start(vector) - origin) | places.width(vector) | places.stride(vector);
            }
        }
        return Long.numberOfTrailingZeros(bits);
    }

    private static void mark(long[] words, int start, int width, int stride, int end) {
        if (Long.SIZE % stride != 0) {
            for (int run = start; run < end; run += stride) {
                set(words, run, run + width, -1L);
            }
            return;
        }
        // Every word gets the same pattern.
        long pattern = -1L >>> -width;
        for (int filled = stride; filled < Long.SIZE; filled *= 2) {
            pattern |= pattern << filled;
        }
        set(words, start, end, Long.rotateLeft(pattern, start));
    }

    private static void set(long[] words, int start, int end, long pattern) {
        int first = start / Long.SIZE;
        int last = (end - 1) / Long.SIZE;
        for (int word = first; word <= last; word++) {
            words[word] |= pattern & (word == first ? -1L << start : -1L) & (word == last ? -1L >>> -end : -1L);
        }
    }
}
