package io.gatun.core.data;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** The inner loops of packing. A short block is a few loads and stores, since a call to copy it would cost more. */
final class Copies {
    private static final int LONGEST_BY_WORDS = 64;

    private Copies() {}

    /** Copies {@code count} blocks of {@code length} bytes. */
    static void strided(
            MemorySegment from,
            long fromAt,
            long fromStride,
            MemorySegment to,
            long toAt,
            long toStride,
            long length,
            int swapWidth,
            long count) {
        if (swapWidth != 1 || length > LONGEST_BY_WORDS) {
            for (long i = 0; i < count; i++) {
                block(from, fromAt + i * fromStride, to, toAt + i * toStride, length, swapWidth);
            }
        } else if (length == Long.BYTES) {
            longs(from, fromAt, fromStride, to, toAt, toStride, count);
        } else if (length == Integer.BYTES) {
            ints(from, fromAt, fromStride, to, toAt, toStride, count);
        } else {
            shortBlocks(from, fromAt, fromStride, to, toAt, toStride, (int) length, count);
        }
    }

    private static void longs(
            MemorySegment from, long fromAt, long fromStride, MemorySegment to, long toAt, long toStride, long count) {
        for (long i = 0; i < count; i++, fromAt += fromStride, toAt += toStride) {
            to.set(JAVA_LONG_UNALIGNED, toAt, from.get(JAVA_LONG_UNALIGNED, fromAt));
        }
    }

    private static void ints(
            MemorySegment from, long fromAt, long fromStride, MemorySegment to, long toAt, long toStride, long count) {
        for (long i = 0; i < count; i++, fromAt += fromStride, toAt += toStride) {
            to.set(JAVA_INT_UNALIGNED, toAt, from.get(JAVA_INT_UNALIGNED, fromAt));
        }
    }

    private static void shortBlocks(
            MemorySegment from,
            long fromAt,
            long fromStride,
            MemorySegment to,
            long toAt,
            long toStride,
            int length,
            long count) {
        for (long i = 0; i < count; i++, fromAt += fromStride, toAt += toStride) {
            shortBlock(from, fromAt, to, toAt, length);
        }
    }

    /** Copies blocks {@code first} to {@code end}, exclusive, whose lengths are the differences of {@code starts}. */
    static void listed(
            MemorySegment from,
            long fromAt,
            long[] fromOffsets,
            MemorySegment to,
            long toAt,
            long[] toOffsets,
            long[] starts,
            int first,
            int end) {
        for (int i = first; i < end; i++) {
            long length = starts[i + 1] - starts[i];
            if (length <= LONGEST_BY_WORDS) {
                shortBlock(from, fromAt + fromOffsets[i], to, toAt + toOffsets[i], (int) length);
            } else {
                MemorySegment.copy(from, fromAt + fromOffsets[i], to, toAt + toOffsets[i], length);
            }
        }
    }

    /** Copies at least one byte. The last word may overlap the one before it. */
    private static void shortBlock(MemorySegment from, long fromAt, MemorySegment to, long toAt, int length) {
        if (length >= Long.BYTES) {
            int last = length - Long.BYTES;
            for (int i = 0; i < last; i += Long.BYTES) {
                to.set(JAVA_LONG_UNALIGNED, toAt + i, from.get(JAVA_LONG_UNALIGNED, fromAt + i));
            }
            to.set(JAVA_LONG_UNALIGNED, toAt + last, from.get(JAVA_LONG_UNALIGNED, fromAt + last));
        } else if (length >= Integer.BYTES) {
            int last = length - Integer.BYTES;
            to.set(JAVA_INT_UNALIGNED, toAt, from.get(JAVA_INT_UNALIGNED, fromAt));
            to.set(JAVA_INT_UNALIGNED, toAt + last, from.get(JAVA_INT_UNALIGNED, fromAt + last));
        } else {
            for (int i = 0; i < length; i++) {
                to.set(JAVA_BYTE, toAt + i, from.get(JAVA_BYTE, fromAt + i));
            }
        }
    }

    /** Copies one block, and reverses its bytes in groups of {@code swapWidth}. */
    static void block(MemorySegment from, long fromAt, MemorySegment to, long toAt, long length, int swapWidth) {
        switch (swapWidth) {
            case Long.BYTES -> {
                for (long i = 0; i < length; i += Long.BYTES) {
                    to.set(JAVA_LONG_UNALIGNED, toAt + i, Long.reverseBytes(from.get(JAVA_LONG_UNALIGNED, fromAt + i)));
                }
            }
            case Integer.BYTES -> {
                for (long i = 0; i < length; i += Integer.BYTES) {
                    to.set(
                            JAVA_INT_UNALIGNED,
                            toAt + i,
                            Integer.reverseBytes(from.get(JAVA_INT_UNALIGNED, fromAt + i)));
                }
            }
            case Short.BYTES -> {
                for (long i = 0; i < length; i += Short.BYTES) {
                    to.set(
                            JAVA_SHORT_UNALIGNED,
                            toAt + i,
                            Short.reverseBytes(from.get(JAVA_SHORT_UNALIGNED, fromAt + i)));
                }
            }
            default -> MemorySegment.copy(from, fromAt, to, toAt, length);
        }
    }
}
