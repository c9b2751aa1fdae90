package io.gatun.collectives.direct;

/**
 * Where things lie in the region of a {@link Board}. Each rank writes only its own area.
 *
 * <pre>
 * region:  | crowding | area of rank 0 | area of rank 1 | ...
 * area:    | 256 slots | data ring | room for a payload that starts near the ring's end |
 * slot:    | flag: 8 | label, over the payload's place: 8 | length: 8 | payload, if it fits: 104 |
 * </pre>
 */
final class BoardLayout {
    /** Two cache lines, because processors fetch them in pairs. */
    static final int LINES = 128;

    /** A flag of rank 0: 1 if the node has a CPU for each rank, else 2. */
    static final int CROWDING = 0;

    static final int SLOTS = 256;
    static final int LABEL = 8;
    static final int LENGTH = 16;
    static final int INLINE = 24;
    static final int INLINE_BYTES = LINES - INLINE;

    static final int RING = SLOTS * LINES;
    static final int RING_BYTES = 512 * 1024;

    /** The longest payload. Several fit the ring, so that writer and readers work at the same time. */
    static final int MOST_BYTES = RING_BYTES / 4;

    static final int FIRST_AREA = LINES;
    static final int AREA_BYTES = RING + RING_BYTES + MOST_BYTES;

    private BoardLayout() {}
}
