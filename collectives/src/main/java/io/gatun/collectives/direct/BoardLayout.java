package io.gatun.collectives.direct;

/**
 * Where things lie in the region of a {@link Board}. Each rank writes only its own area.
 *
 * <pre>
 * region:  | crowding | area of rank 0 | area of rank 1 | ...
 * area:    | steps finished | 256 slots | data ring |
 * slot:    | flag: 8 | stamp, over the payload's place and mode: 8 | length: 8 | payload, if it fits: 104 |
 * </pre>
 */
final class BoardLayout {
    /** Two cache lines, because processors fetch them in pairs. */
    static final int LINES = 128;

    /** A flag of rank 0: 1 if the node has a CPU for each rank, else 2. */
    static final int CROWDING = 0;

    static final int SLOTS = 256;
    static final int STAMP = 8;
    static final int LENGTH = 16;
    static final int INLINE = 24;
    static final int INLINE_BYTES = LINES - INLINE;

    /** A payload is aligned, which leaves the low bits of its place for the mode. */
    static final int MODE_MASK = 7;

    static final int RING = LINES + SLOTS * LINES;
    static final int RING_BYTES = 512 * 1024;
    private static final int AREA_BYTES = RING + RING_BYTES;

    private BoardLayout() {}

    /** Where a rank's area starts, with the count of steps that it has finished reading. */
    static long area(int rank) {
        return LINES + (long) rank * AREA_BYTES;
    }

    static long slot(int rank, long step) {
        return area(rank) + LINES + (step & (SLOTS - 1)) * LINES;
    }
}
