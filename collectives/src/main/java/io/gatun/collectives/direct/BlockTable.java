package io.gatun.collectives.direct;

/**
 * The start of a post with unequal blocks: a long for each, in the order of sending.
 *
 * <pre>
 * bits:  63..57        56     55..40                          39..36    35..0
 *        destination   last   place in the payload, in longs  element   length in bytes
 * </pre>
 */
final class BlockTable {
    static final long ENTRY_BYTES = Long.BYTES;

    /** The place of a block that is not in the post. No other has it, since the table itself lies there. */
    static final long ELSEWHERE = 0;

    /** A last entry, for no rank. */
    static final long EMPTY = -1;

    private static final int DESTINATION = 57;
    private static final long LAST = 1L << 56;
    private static final int PLACE = 40;
    private static final long PLACE_MASK = 0xffff;
    private static final int ELEMENT = 36;
    private static final int ELEMENT_MASK = 0xf;
    private static final long LENGTH_MASK = (1L << ELEMENT) - 1;

    private BlockTable() {}

    static long bytesFor(long entries) {
        return Math.max(entries, 1) * ENTRY_BYTES;
    }

    static long entry(int destination, long place, int element, long bytes, boolean last) {
        return (long) destination << DESTINATION
                | (last ? LAST : 0)
                | (place / Long.BYTES) << PLACE
                | (long) element << ELEMENT
                | lengthOf(bytes);
    }

    static long placeOf(long entry) {
        return (entry >>> PLACE & PLACE_MASK) * Long.BYTES;
    }

    static int elementOf(long entry) {
        return (int) (entry >>> ELEMENT) & ELEMENT_MASK;
    }

    static long lengthOf(long entry) {
        return entry & LENGTH_MASK;
    }

    static boolean hasLength(long entry, long bytes) {
        return lengthOf(entry ^ bytes) == 0;
    }

    /** The entry for this rank that follows {@code earlier} others for it, or {@link #EMPTY}. */
    static long search(Board board, long table, long earlier) {
        long toPass = earlier;
        for (long at = table; ; at += ENTRY_BYTES) {
            long entry = board.getLong(at);
            if (entry >>> DESTINATION == board.rank && toPass-- == 0) {
                return entry;
            }
            if ((entry & LAST) != 0) {
                return EMPTY;
            }
        }
    }
}
