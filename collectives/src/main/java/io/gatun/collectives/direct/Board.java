package io.gatun.collectives.direct;

import static io.gatun.collectives.direct.BoardLayout.INLINE;
import static io.gatun.collectives.direct.BoardLayout.INLINE_BYTES;
import static io.gatun.collectives.direct.BoardLayout.LENGTH;
import static io.gatun.collectives.direct.BoardLayout.LINES;
import static io.gatun.collectives.direct.BoardLayout.MODE_MASK;
import static io.gatun.collectives.direct.BoardLayout.RING;
import static io.gatun.collectives.direct.BoardLayout.RING_BYTES;
import static io.gatun.collectives.direct.BoardLayout.SLOTS;
import static io.gatun.collectives.direct.BoardLayout.STAMP;
import static io.gatun.collectives.direct.BoardLayout.area;
import static io.gatun.collectives.direct.BoardLayout.slot;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.agrona.BitUtil.CACHE_LINE_LENGTH;

import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;
import io.gatun.core.Channel;
import io.gatun.core.NodeRegion;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.BitUtil;

/**
 * Shared memory on which the ranks of a node post what the others read. All ranks go through the same numbered steps; in
 * each, a rank may post once, and may read any posts. A small value travels in the cache line of its flag. A rank that
 * only posts runs ahead until its slots or its data ring are full, so memory is bounded.
 */
final class Board {
    /** The longest payload. Several fit the ring, so that writer and readers work at the same time. */
    static final int MOST_BYTES = RING_BYTES / 4;

    static final long NO_ROOM = -1;
    static final long NOT_YET = -1;

    /** From here on, copying a block once is worth waiting for the other rank. On crowded cores that is dearer. */
    private static final long LARGE_BYTES = 4096;

    private static final long CROWDED_LARGE_BYTES = 16 * 1024;

    /** For how many slots a rank that runs ahead or behind asks at once, so that their lines cross at the same time. */
    private static final int BATCH = 16;

    /** No writer needs the room of a batch of such posts, so readers need not tell of each. */
    private static final long UNTOLD_BYTES = 8192;

    /** Longer copies overwrite lines without fetching them, which is quicker than claiming them ahead. */
    private static final long MOST_CLAIMED_BYTES = 1536;

    final NodeRegion region;
    final int rank;
    final int size;
    MemorySegment memory = MemorySegment.NULL;

    /** The rank whose flag was last found wanting. */
    int awaited = Channel.NO_RANK;

    /** Keeps the compiler from dropping reads that only fetch lines. */
    long fetched;

    private final Schedule schedule;

    /** Rank 0's opinion, so that all ranks choose alike. */
    private boolean crowded;

    private long step;

    /** The last step that every other rank is known to have finished reading. */
    private long finishedByAll;

    /** Counts all bytes ever taken from the data ring. */
    private long head;

    private final long[] headAtStep = new long[SLOTS];
    private long place;
    private long reserved;
    private long lastPost;
    private long lastWait;
    private long lastRead;
    private long lastTold;

    Board(Channel channel, Schedule schedule) {
        this.schedule = schedule;
        rank = channel.rank();
        size = channel.size();
        crowded = channel.isCrowded();
        region = channel.newRegion(area(size));
    }

    boolean isReady() {
        if (!region.isReady()) {
            return false;
        }
        memory = region.memory();
        if (rank == 0) {
            region.signal(BoardLayout.CROWDING, crowded ? 2 : 1);
        }
        awaited = 0;
        if (!region.reached(0, BoardLayout.CROWDING, 1)) {
            return false;
        }
        crowded = getLong(BoardLayout.CROWDING) == 2;
        return true;
    }

    boolean isCrowded() {
        return crowded;
    }

    /** Shorter blocks travel in posts, and one for each rank fits. It is the same on all ranks. */
    long leastLargeBytes(Call call) {
        long least = crowded ? CROWDED_LARGE_BYTES : LARGE_BYTES;
        return call.kind().scatters() ? Math.min(least, MOST_BYTES / size - 2L * Long.BYTES) : least;
    }

    /** Moves on to the next step. */
    void begin() {
        headAtStep[(int) ++step & (SLOTS - 1)] = head;
    }

    /** Where in {@link #memory} to write this step's payload, or {@link #NO_ROOM} until the readers have caught up. */
    long reserve(long bytes) {
        // A writer that has had to wait goes on only with much room, or it would ask its readers at every step.
        if (step - finishedByAll >= SLOTS - 2 * BATCH && !haveAllFinished(step - SLOTS / 2)) {
            return NO_ROOM;
        }
        reserved = bytes;
        if (bytes > INLINE_BYTES) {
            return reserveInRing(BitUtil.align(bytes, (long) LINES));
        }
        place = slot(rank, step) + INLINE;
        return place;
    }

    private long reserveInRing(long bytes) {
        long start = ringStart(bytes);
        while (!isFree(start + bytes)) {
            if (!haveAllFinished(finishedByAll + 1)) {
                return NO_ROOM;
            }
        }
        head = start + bytes;
        place = inRing(start);
        return place;
    }

    private long ringStart(long bytes) {
        return (head & (RING_BYTES - 1)) + bytes <= RING_BYTES ? head : BitUtil.align(head, (long) RING_BYTES);
    }

    private boolean isFree(long end) {
        return end - headAtStep[(int) (finishedByAll + 1) & (SLOTS - 1)] <= RING_BYTES;
    }

    private long inRing(long position) {
        return area(rank) + RING + (position & (RING_BYTES - 1));
    }

    /** Publishes the reserved payload, with a mode up to 7 that says what it is, and a length for readers to check. */
    void post(int mode, long length) {
        long slot = slot(rank, step);
        setLong(slot + STAMP, (long) schedule.label() << Integer.SIZE | place | mode);
        setLong(slot + LENGTH, length);
        region.signal(slot, step);
        claimNext();
    }

    /**
     * Writes to the lines that the next post will probably take. Readers still hold them from the last lap, and taking
     * them back now costs nobody a wait.
     */
    private void claimNext() {
        long interval = step - lastPost;
        lastPost = step;
        if (step - lastRead > BATCH) {
            claimBatch();
        } else if (interval <= BATCH) {
            setLong(slot(rank, step + interval) + STAMP, 0);
            if (reserved > CACHE_LINE_LENGTH - INLINE) {
                claimPayload(step + interval);
            }
        }
    }

    private void claimBatch() {
        for (int ahead = 1; (step & (BATCH - 1)) == 0 && ahead <= BATCH; ahead++) {
            setLong(slot(rank, step + ahead) + STAMP, 0);
        }
    }

    private void claimPayload(long nextStep) {
        if (reserved <= INLINE_BYTES) {
            setLong(slot(rank, nextStep) + CACHE_LINE_LENGTH, 0);
            return;
        }
        long start = ringStart(BitUtil.align(reserved, (long) LINES));
        if (reserved <= MOST_CLAIMED_BYTES && isFree(start + reserved)) {
            long first = inRing(start);
            for (int line = 0; line < (int) reserved; line += CACHE_LINE_LENGTH) {
                setLong(first + line, 0);
            }
        }
    }

    /** Where a rank's payload for this step lies, or {@link #NOT_YET} until it has posted this call and length. */
    long find(Call call, int writer, long length) {
        long slot = slot(writer, step);
        if (!region.reached(writer, slot, step)) {
            awaited = writer;
            lastWait = step;
            return NOT_YET;
        }
        lastRead = step;
        if ((step & (BATCH - 1)) == 0 && step - lastWait > 2 && step - lastPost > BATCH) {
            fetchAhead(writer);
        }
        long word = getLong(slot + STAMP);
        int stamp = (int) (word >>> Integer.SIZE);
        long posted = getLong(slot + LENGTH);
        if (posted == length && schedule.accept(call, writer, stamp)) {
            return (int) word & ~MODE_MASK;
        }
        awaited = writer;
        schedule.disagree(call, writer, stamp, posted, length);
        return NOT_YET;
    }

    private void fetchAhead(int writer) {
        if (getLong(slot(writer, step + BATCH)) == step + BATCH) {
            for (int ahead = 1; ahead < BATCH; ahead++) {
                fetched += getLong(slot(writer, step + ahead));
            }
        }
    }

    int modeOf(int writer) {
        return (int) getLong(slot(writer, step) + STAMP) & MODE_MASK;
    }

    long getLong(long offset) {
        return memory.get(JAVA_LONG_UNALIGNED, offset);
    }

    void setLong(long offset, long value) {
        memory.set(JAVA_LONG_UNALIGNED, offset, value);
    }

    /** Whether the other ranks have said if they reach a buffer. Wait for that before lending it. */
    boolean prepareToLend(Buffer buffer) {
        return !isContiguous(buffer) || region.prepareToLend(buffer.data(), 0);
    }

    /** The handle of a buffer's whole segment, if the other ranks can reach it and need not know its layout. */
    long lend(Buffer buffer) {
        return isContiguous(buffer)
                ? region.lend(buffer.data(), 0, buffer.data().byteSize())
                : NodeRegion.NOT_SHARED;
    }

    private static boolean isContiguous(Buffer buffer) {
        for (int block = 0; block < buffer.blockCount(); block++) {
            if (!buffer.typeOf(block).isContiguous()) {
                return false;
            }
        }
        return true;
    }

    /** Ends every step: this rank no longer needs the others' posts, nor the buffers that they lent. */
    void finish() {
        lastTold = step;
        region.signal(area(rank), step);
    }

    /**
     * Ends a step in which nothing was lent, and no post is longer than this. It tells only now and then if they are
     * short, since a writer with no room keeps pulling that line away.
     */
    void finishPosts(long mostBytes) {
        if (mostBytes > UNTOLD_BYTES || step - lastTold >= BATCH) {
            finish();
        }
    }

    boolean hasFinished(int reader) {
        awaited = reader;
        return region.reached(reader, area(reader), step);
    }

    boolean haveAllFinished() {
        return haveAllFinished(step);
    }

    private boolean haveAllFinished(long wanted) {
        long least = step;
        for (int reader = 0; reader < size; reader++) {
            if (reader == rank) {
                continue;
            }
            if (!region.reached(reader, area(reader), wanted)) {
                awaited = reader;
                return false;
            }
            least = Math.min(least, getLong(area(reader)));
        }
        VarHandle.acquireFence();
        // Ranks that do not read this one may be ahead of it.
        finishedByAll = Math.max(wanted, Math.min(least, step - 1));
        return true;
    }
}
