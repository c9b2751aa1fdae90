package io.gatun.file;

import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * A list of places in a file, in the order of their data. A comb is {@code teeth} runs of one {@code width} that start
 * {@code pitch} apart, so a strided access of any length takes four numbers. Not thread-safe.
 */
final class Combs {
    private static final int START = 0;
    private static final int WIDTH = 1;
    private static final int PITCH = 2;
    private static final int TEETH = 3;
    private static final int WORDS = 4;

    /** From here on, building a datatype to move a comb costs less than its tuned loops save. */
    private static final int LEAST_TEETH_FOR_A_TYPE = 32;

    private long[] words = new long[4 * WORDS];
    private int size;

    int size() {
        return size;
    }

    long start(int comb) {
        return words[comb * WORDS + START];
    }

    long width(int comb) {
        return words[comb * WORDS + WIDTH];
    }

    /** Of a comb with one tooth, its width. */
    long pitch(int comb) {
        return words[comb * WORDS + PITCH];
    }

    long teeth(int comb) {
        return words[comb * WORDS + TEETH];
    }

    long bytes(int comb) {
        return width(comb) * teeth(comb);
    }

    long end(int comb) {
        return start(comb) + (teeth(comb) - 1) * pitch(comb) + width(comb);
    }

    void clear() {
        size = 0;
    }

    void add(long start, long width) {
        add(start, width, width, 1);
    }

    /** Appends a comb, as a part of the last one where it can. */
    void add(long start, long width, long pitch, long teeth) {
        if (width == 0 || teeth == 0) {
            return;
        }
        if (teeth > 1 && pitch == width) {
            add(start, width * teeth);
        } else if (teeth == 1 && size > 0 && start == end(size - 1)) {
            widenLastTooth(width);
        } else if (!lengthenLast(start, width, pitch, teeth)) {
            if (size * WORDS == words.length) {
                words = Arrays.copyOf(words, Math.multiplyExact(words.length, 2));
            }
            set(size++, start, width, pitch, teeth);
        }
    }

    private void widenLastTooth(long more) {
        int last = size - 1;
        long width = width(last);
        long tooth = end(last) - width;
        if (teeth(last) == 1) {
            size--;
        } else {
            set(last, start(last), width, pitch(last), teeth(last) - 1);
        }
        add(tooth, width + more);
    }

    private boolean lengthenLast(long start, long width, long pitch, long teeth) {
        int last = size - 1;
        if (last < 0 || width(last) != width) {
            return false;
        }
        long step = start - (end(last) - width);
        if (step <= width || (teeth(last) > 1 && pitch(last) != step) || (teeth > 1 && pitch != step)) {
            return false;
        }
        set(last, start(last), width, step, teeth(last) + teeth);
        return true;
    }

    private void set(int comb, long start, long width, long pitch, long teeth) {
        words[comb * WORDS + START] = start;
        words[comb * WORDS + WIDTH] = width;
        words[comb * WORDS + PITCH] = teeth == 1 ? width : pitch;
        words[comb * WORDS + TEETH] = teeth;
    }

    /** The list as a message, until it changes. */
    MemorySegment message() {
        return MemorySegment.ofArray(words).asSlice(0, (long) size * WORDS * Long.BYTES);
    }

    /** Replaces the list with room for a message of this length. */
    MemorySegment roomFor(long bytes) {
        size = Math.toIntExact(bytes / (WORDS * Long.BYTES));
        if (size * WORDS > words.length) {
            words = new long[size * WORDS];
        }
        return message();
    }

    long bytes() {
        long bytes = 0;
        for (int comb = 0; comb < size; comb++) {
            bytes += bytes(comb);
        }
        return bytes;
    }

    /**
     * Copies between the places and their data in a row.
     *
     * @param image the file's bytes from {@code origin} on
     * @param at where the data start in {@code row}
     */
    void move(MemorySegment image, long origin, MemorySegment row, long at, boolean intoImage) {
        long next = at;
        for (int comb = 0; comb < size; comb++) {
            long start = start(comb) - origin;
            long width = width(comb);
            if (teeth(comb) >= LEAST_TEETH_FOR_A_TYPE) {
                Datatype shape = Datatype.BYTE.vector(teeth(comb), width, pitch(comb));
                move(shape, image, start, row, next, bytes(comb), intoImage);
            } else {
                for (long tooth = 0; tooth < teeth(comb); tooth++) {
                    move(
                            Datatype.BYTE,
                            image,
                            start + tooth * pitch(comb),
                            row,
                            next + tooth * width,
                            width,
                            intoImage);
                }
            }
            next += bytes(comb);
        }
    }

    private static void move(
            Datatype shape,
            MemorySegment image,
            long start,
            MemorySegment row,
            long at,
            long bytes,
            boolean intoImage) {
        if (intoImage) {
            shape.unpack(image, start, 0, row, at, bytes);
        } else {
            shape.pack(image, start, 0, row, at, bytes);
        }
    }
}
