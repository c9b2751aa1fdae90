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
    static void forEach(List<Combs> lists, long origin, int bytes, Stretches stretches) {
        int grain = grainOf(lists, origin);
        long[] words = new long[(bytes >> grain) / Long.SIZE + 1];
        for (Combs places : lists) {
            for (int comb = 0; comb < places.size(); comb++) {
                mark(
                        words,
                        (int) ((places.start(comb) - origin) >> grain),
                        (int) (places.width(comb) >> grain),
                        (int) (places.pitch(comb) >> grain),
                        (int) ((places.end(comb) - origin) >> grain));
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
    private static int grainOf(List<Combs> lists, long origin) {
        long bits = 1L << 30;
        for (Combs places : lists) {
            for (int comb = 0; comb < places.size(); comb++) {
                bits |= (places.start(comb) - origin) | places.width(comb) | places.pitch(comb);
            }
        }
        return Long.numberOfTrailingZeros(bits);
    }

    private static void mark(long[] words, int start, int width, int pitch, int end) {
        if (Long.SIZE % pitch != 0) {
            for (int tooth = start; tooth < end; tooth += pitch) {
                set(words, tooth, tooth + width, -1L);
            }
            return;
        }
        // Every word gets the same teeth.
        long teeth = -1L >>> -width;
        for (int filled = pitch; filled < Long.SIZE; filled *= 2) {
            teeth |= teeth << filled;
        }
        set(words, start, end, Long.rotateLeft(teeth, start));
    }

    private static void set(long[] words, int start, int end, long pattern) {
        int first = start / Long.SIZE;
        int last = (end - 1) / Long.SIZE;
        for (int word = first; word <= last; word++) {
            words[word] |= pattern & (word == first ? -1L << start : -1L) & (word == last ? -1L >>> -end : -1L);
        }
    }
}
