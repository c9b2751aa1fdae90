package io.gatun.core.engine.share;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.gatun.core.NodeRegion;
import io.gatun.core.engine.message.Endpoint;
import io.gatun.core.engine.util.Chain;
import io.gatun.core.engine.wire.Frames;
import io.gatun.core.memory.Chunk;
import java.lang.foreign.MemorySegment;

/**
 * The two private channels of a channel's loans, and the layout of the notice with which each loan starts.
 *
 * <pre>
 *             0        8                            16      24
 * in place    | buffer | bytes                      | word  |
 * in short    | buffer | bytes: 32, chunk: 11, line: 21 |
 * copied      | 0      | bytes                      | tag   |
 * </pre>
 *
 * The buffer and the word are handles. The borrower returns the buffer by changing the word, with no frame. The short
 * form is for speed: shared memory has a faster path for the shortest frames. A copy follows with the tag given.
 */
public final class Loans {
    static final long NOTICE_BYTES = 3 * Long.BYTES;
    static final long SHORT_NOTICE_BYTES = 2 * Long.BYTES;
    static final int STARTS_PER_SWEEP = 8;

    private static final int LINE_SHIFT = 6;
    private static final int LINE_BITS = 21;
    private static final int CHUNK_BITS = Integer.SIZE - LINE_BITS;
    private static final int OFFSET_BITS = Long.bitCount(NodeRegion.OFFSET_MASK);

    final Endpoint notices;
    final Endpoint copies;

    /** Loans in place that nobody has seen end. Owner only. */
    final Chain<Lending> outstanding = new Chain<>();

    /** Owner only. */
    int startsSinceSweep;

    private int copiesSent;

    public Loans(Endpoint notices, Endpoint copies) {
        this.notices = notices;
        this.copies = copies;
    }

    /** Owner only. */
    int nextCopyTag() {
        assert notices.progress.isOwner();
        return copiesSent++ & Integer.MAX_VALUE;
    }

    public void close() {
        notices.close();
        copies.close();
    }

    /** Returns the notice's length. */
    static long write(MemorySegment notice, long buffer, long bytes, long wordOrTag) {
        notice.set(JAVA_LONG_UNALIGNED, 0, buffer);
        long chunk = Chunk.idOf(wordOrTag);
        long line = (wordOrTag & NodeRegion.OFFSET_MASK) >>> LINE_SHIFT;
        if (buffer != Frames.UNREACHABLE && (bytes >>> Integer.SIZE | chunk >>> CHUNK_BITS | line >>> LINE_BITS) == 0) {
            notice.set(JAVA_LONG_UNALIGNED, Long.BYTES, bytes << Integer.SIZE | chunk << LINE_BITS | line);
            return SHORT_NOTICE_BYTES;
        }
        notice.set(JAVA_LONG_UNALIGNED, Long.BYTES, bytes);
        notice.set(JAVA_LONG_UNALIGNED, 2 * Long.BYTES, wordOrTag);
        return NOTICE_BYTES;
    }

    static long buffer(MemorySegment notice) {
        return notice.get(JAVA_LONG_UNALIGNED, 0);
    }

    static long bytes(MemorySegment notice, long length) {
        long second = notice.get(JAVA_LONG_UNALIGNED, Long.BYTES);
        return length == SHORT_NOTICE_BYTES ? second >>> Integer.SIZE : second;
    }

    static long wordOrTag(MemorySegment notice, long length) {
        if (length != SHORT_NOTICE_BYTES) {
            return notice.get(JAVA_LONG_UNALIGNED, 2 * Long.BYTES);
        }
        long packed = Integer.toUnsignedLong((int) notice.get(JAVA_LONG_UNALIGNED, Long.BYTES));
        return (packed >>> LINE_BITS) << OFFSET_BITS | (packed & ((1L << LINE_BITS) - 1)) << LINE_SHIFT;
    }
}
