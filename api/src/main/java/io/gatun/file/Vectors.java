package io.gatun.file;

import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * A list of places in a file, in the order of their data. As in MPI, a vector is {@code count} runs of one {@code width}
 * that start {@code stride} apart, so a strided access of any length takes four numbers. Not thread-safe.
 */
final class Vectors {
    private static final int START = 0;
    private static final int WIDTH = 1;
    private static final int STRIDE = 2;
    private static final int COUNT = 3;
    private static final int WORDS = 4;

    /** From here on, building a datatype to move a vector costs less than its tuned loops save. */
    private static final int LEAST_RUNS_FOR_A_TYPE = 32;

    private long[] words = new long[4 * WORDS];
    private int size;

    int size() {
        return size;
    }

    long start(int vector) {
        return words[vector * WORDS + START];
    }

    long width(int vector) {
        return words[vector * WORDS + WIDTH];
    }

    /** Of a vector with one run, its width. */
    long stride(int vector) {
        return words[vector * WORDS + STRIDE];
    }

    long count(int vector) {
        return words[vector * WORDS + COUNT];
    }

    long bytes(int vector) {
        return width(vector) * count(vector);
    }

    long end(int vector) {
        return start(vector) + (count(vector) - 1) * stride(vector) + width(vector);
    }

    void clear() {
        size = 0;
    }

    void add(long start, long width) {
        add(start, width, width, 1);
    }

    /** Appends a vector, as a part of the last one where it can. */
    void add(long start, long width, long stride, long count) {
        if (width == 0 || count == 0) {
            return;
        }
        if (count > 1 && stride == width) {
            add(start, width * count);
        } else if (count == 1 && size > 0 && start == end(size - 1)) {
            widenLastRun(width);
        } else if (!lengthenLast(start, width, stride, count)) {
            if (size * WORDS == words.length) {
                words = Arrays.copyOf(words, Math.multiplyExact(words.length, 2));
            }
            set(size++, start, width, stride, count);
        }
    }

    private void widenLastRun(long more) {
        int last = size - 1;
        long width = width(last);
        long run = end(last) - width;
        if (count(last) == 1) {
            size--;
        } else {
            set(last, start(last), width, stride(last), count(last) - 1);
        }
        add(run, width + more);
    }

    private boolean lengthenLast(long start, long width, long stride, long count) {
        int last = size - 1;
        if (last < 0 || width(last) != width) {
            return false;
        }
        long step = start - (end(last) - width);
        if (step <= width || (count(last) > 1 && stride(last) != step) || (count > 1 && stride != step)) {
            return false;
        }
        set(last, start(last), width, step, count(last) + count);
        return true;
    }

    private void set(int vector, long start, long width, long stride, long count) {
        words[vector * WORDS + START] = start;
        words[vector * WORDS + WIDTH] = width;
        words[vector * WORDS + STRIDE] = count == 1 ? width : stride;
        words[vector * WORDS + COUNT] = count;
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
        for (int vector = 0; vector < size; vector++) {
            bytes += bytes(vector);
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
        for (int vector = 0; vector < size; vector++) {
            boolean atOnce = count(vector) >= LEAST_RUNS_FOR_A_TYPE;
            Datatype shape =
                    atOnce ? Datatype.BYTE.vector(count(vector), width(vector), stride(vector)) : Datatype.BYTE;
            long length = atOnce ? bytes(vector) : width(vector);
            long end = next + bytes(vector);
            for (long start = start(vector) - origin; next < end; start += stride(vector), next += length) {
                if (intoImage) {
                    shape.unpack(image, start, 0, row, next, length);
                } else {
                    shape.pack(image, start, 0, row, next, length);
                }
            }
        }
    }
}
