package io.gatun.collectives.direct;

import static io.gatun.collectives.direct.BoardLayout.HALF_BYTES;
import static io.gatun.collectives.direct.BoardLayout.HALF_PAYLOADS;
import static io.gatun.collectives.direct.BoardLayout.HALF_PAYLOAD_BYTES;
import static io.gatun.collectives.direct.BoardLayout.HALF_STAMPS;
import static io.gatun.collectives.direct.BoardLayout.INLINE;
import static io.gatun.collectives.direct.BoardLayout.INLINE_BYTES;
import static io.gatun.collectives.direct.BoardLayout.LENGTH;
import static io.gatun.collectives.direct.BoardLayout.LINES;
import static io.gatun.collectives.direct.BoardLayout.MODE_MASK;
import static io.gatun.collectives.direct.BoardLayout.PLACE;
import static io.gatun.collectives.direct.BoardLayout.RING;
import static io.gatun.collectives.direct.BoardLayout.RING_BYTES;
import static io.gatun.collectives.direct.BoardLayout.SLOTS;
import static io.gatun.collectives.direct.BoardLayout.STAMP;
import static io.gatun.collectives.direct.BoardLayout.area;
import static io.gatun.collectives.direct.BoardLayout.slot;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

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
 *
 * <p>Two ranks that each need the other's post of at most 8 bytes use one line for both, which then crosses between
 * their cores once rather than twice. Neither can be more than a step ahead, so two payloads each are enough.
 */
final class Board {
    /** The longest payload. Several fit the ring, so that writer and readers work at the same time. */
    static final int MOST_BYTES = RING_BYTES / 4;

    static final long NO_ROOM = -1;

    /** For how many slots a rank that runs ahead or behind asks at once, so that their lines cross at the same time. */
    private static final int BATCH = 16;

    final NodeRegion region;
    final int rank;
    final int size;
    /** Rank 0's opinion, so that all ranks choose alike. */
    boolean crowded;

    MemorySegment memory = MemorySegment.NULL;

    /** The rank whose flag was last found wanting. */
    int awaited = Channel.NO_RANK;

    private final Schedule schedule;
    private long step;
    private long pairStep;
    private boolean paired;

    /** The last step that every other rank is known to have finished reading. */
    private long finishedByAll;

    /** Counts all bytes ever taken from the data ring. */
    private long head;

    private final long[] headAtStep = new long[SLOTS];
    private long place;

    private long lastWait;
    private long lastRead;

    /** Keeps the compiler from dropping reads that only fetch lines. */
    long fetched;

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

    /** Moves on to the next step. */
    void begin() {
        paired = false;
        headAtStep[(int) ++step & (SLOTS - 1)] = head;
    }

    /** Moves on to a step in which every rank posts {@code bytes} and reads all other posts. */
    void beginMutual(long bytes) {
        if (size == 2 && bytes <= HALF_PAYLOAD_BYTES) {
            paired = true;
            pairStep++;
        } else {
            begin();
        }
    }

    /** Where in {@link #memory} to write this step's payload, or {@link #NO_ROOM} until the readers have caught up. */
    long reserve(long bytes) {
        if (paired) {
            return payloadOf(rank);
        }
        // A writer that has had to wait goes on only with much room, or it would ask its readers at every step.
        if (step - finishedByAll >= SLOTS && !haveAllFinished(step - SLOTS / 2)) {
            return NO_ROOM;
        }
        if (bytes > INLINE_BYTES) {
            return reserveInRing(BitUtil.align(bytes, (long) LINES));
        }
        place = slot(rank, step) + INLINE;
        return place;
    }

    private long reserveInRing(long bytes) {
        long start = (head & (RING_BYTES - 1)) + bytes <= RING_BYTES ? head : BitUtil.align(head, (long) RING_BYTES);
        while (start + bytes - headAtStep[(int) (finishedByAll + 1) & (SLOTS - 1)] > RING_BYTES) {
            if (!haveAllFinished(finishedByAll + 1)) {
                return NO_ROOM;
            }
        }
        head = start + bytes;
        place = area(rank) + RING + (start & (RING_BYTES - 1));
        return place;
    }

    /** Publishes the reserved payload, with a mode up to 7 that says what it is, and a length for readers to check. */
    void post(int mode, long length) {
        MemorySegment memory = this.memory;
        if (paired) {
            memory.set(JAVA_INT_UNALIGNED, halfStamp(rank), schedule.stamp());
            region.signal((long) rank * HALF_BYTES, pairStep);
        } else {
            long slot = slot(rank, step);
            memory.set(JAVA_INT_UNALIGNED, slot + STAMP, schedule.stamp());
            memory.set(JAVA_INT_UNALIGNED, slot + PLACE, (int) (place - area(rank)) | mode);
            memory.set(JAVA_LONG_UNALIGNED, slot + LENGTH, length);
            region.signal(slot, step);
            if ((step & (BATCH - 1)) == 0 && step - lastRead > BATCH && step + BATCH - finishedByAll < SLOTS) {
                for (int ahead = 1; ahead <= BATCH; ahead++) {
                    memory.set(JAVA_INT_UNALIGNED, slot(rank, step + ahead) + PLACE, 0);
                }
            }
        }
    }

    /** Whether a rank has posted for this step of the same call, with the length expected. */
    boolean hasPosted(Call call, int writer, long length) {
        long slot = slot(writer, step);
        if (!(paired
                ? region.reached(writer, (long) writer * HALF_BYTES, pairStep)
                : region.reached(writer, slot, step))) {
            awaited = writer;
            lastWait = step;
            return false;
        }
        lastRead = step;
        if (!paired && (step & (BATCH - 1)) == 0 && step - lastWait > 2) {
            fetchAhead(writer);
        }
        int stamp = memory.get(JAVA_INT_UNALIGNED, paired ? halfStamp(writer) : slot + STAMP);
        long posted = paired ? length : memory.get(JAVA_LONG_UNALIGNED, slot + LENGTH);
        if (stamp == schedule.stamp() && (posted == length || schedule.shortenTo(call, posted, length))) {
            return true;
        }
        awaited = writer;
        schedule.disagree(call, writer, stamp, posted, length);
        return false;
    }

    private void fetchAhead(int writer) {
        if (getLong(slot(writer, step + BATCH)) == step + BATCH) {
            for (int ahead = 1; ahead < BATCH; ahead++) {
                fetched += getLong(slot(writer, step + ahead));
            }
        }
    }

    private long halfStamp(int writer) {
        return (long) writer * HALF_BYTES + HALF_STAMPS + (pairStep & 1) * Integer.BYTES;
    }

    long payloadOf(int writer) {
        if (paired) {
            return (long) writer * HALF_BYTES + HALF_PAYLOADS + (pairStep & 1) * HALF_PAYLOAD_BYTES;
        }
        return area(writer) + (memory.get(JAVA_INT_UNALIGNED, slot(writer, step) + PLACE) & ~MODE_MASK);
    }

    int modeOf(int writer) {
        return paired ? 0 : memory.get(JAVA_INT_UNALIGNED, slot(writer, step) + PLACE) & MODE_MASK;
    }

    long getLong(long offset) {
        return memory.get(JAVA_LONG_UNALIGNED, offset);
    }

    void setLong(long offset, long value) {
        memory.set(JAVA_LONG_UNALIGNED, offset, value);
    }

    /** Ends every step: this rank no longer needs the others' posts, nor the buffers that they lent. */
    void finish() {
        if (!paired) {
            region.signal(area(rank), step);
        }
    }

    /**
     * Ends a step with small posts. It tells only now and then, since a writer with no room keeps pulling that line away.
     * No writer needs the room of so few small posts.
     */
    void finishSmall() {
        if ((step & (BATCH - 1)) == 0) {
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
