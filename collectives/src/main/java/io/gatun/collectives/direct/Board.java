package io.gatun.collectives.direct;

import static io.gatun.collectives.direct.BoardLayout.AREA_BYTES;
import static io.gatun.collectives.direct.BoardLayout.FIRST_AREA;
import static io.gatun.collectives.direct.BoardLayout.INLINE;
import static io.gatun.collectives.direct.BoardLayout.INLINE_BYTES;
import static io.gatun.collectives.direct.BoardLayout.LABEL;
import static io.gatun.collectives.direct.BoardLayout.LENGTH;
import static io.gatun.collectives.direct.BoardLayout.LINES;
import static io.gatun.collectives.direct.BoardLayout.MOST_BYTES;
import static io.gatun.collectives.direct.BoardLayout.RING;
import static io.gatun.collectives.direct.BoardLayout.RING_BYTES;
import static io.gatun.collectives.direct.BoardLayout.SLOTS;

import io.gatun.bindings.linux.NoInline;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;
import io.gatun.core.Channel;
import io.gatun.core.NodeRegion;
import java.lang.foreign.MemorySegment;

/**
 * Shared memory on which the ranks of a node post what the others read. All ranks go through the same numbered steps. In
 * each, every rank posts once, if only an empty payload, and may read any posts. Its post also says that it has finished
 * with the step before. A rank that reads nothing runs ahead until its slots or its data ring are full.
 *
 * <p>A slot's flag is twice its step. One less is an offer, which only ranks that look for one notice.
 *
 * <p>Sizes and roles are handled by arithmetic where a branch would do. The JIT leaves out a branch that has not been
 * taken yet, and must compile the method again when it is.
 */
public final class Board {
    /** In place of a payload's place, or of the bytes that are left: try again later. */
    static final int WAIT = -1;

    /** For {@link #find}: the step of this rank's last post. */
    static final int LAST = 0;

    /** For {@link #find}: the step that this rank has yet to post in. */
    static final int NEXT = 1;

    /** Short enough that readers start early, and that a piece stays in the cache between its copies. */
    private static final int PIECE_BYTES = 32 * 1024;

    private static final int LINE = 64;

    /** Longer copies overwrite lines without fetching them, which is quicker than claiming them ahead. */
    private static final int MOST_CLAIMED_BYTES = 1536;

    /** The lowest bit of a payload's place, which is aligned. */
    private static final int OFFERS = 1;

    public final NodeRegion region;
    final int rank;
    final int size;

    /** The other ranks, counted on from this one. This rank is number {@code size - 2 - i} for {@code others[i]}. */
    final int[] others;

    MemorySegment memory = MemorySegment.NULL;

    /** Rank 0's opinion, so that all ranks choose alike. */
    boolean crowded;

    /** Whether this rank has posted in the step that it is in, and how many posts it has read since. */
    boolean posted;

    int taken;

    private final Schedule schedule;
    private final int area;
    private Call call;
    private int label;
    private int awaited = Channel.NO_RANK;
    private int pieceBytes;

    /** The step of this rank's last post. */
    private long step;

    /** The last step that every other rank is known to have finished with. */
    private long released;

    /** Counts all bytes ever taken from the data ring. */
    private long head;

    private final long[] headAfter = new long[SLOTS];
    private int reserved;

    /** All bits if this rank has read a post since its own last, else none. */
    private int hasRead;

    /** Of the payload that was last reserved. */
    int place;

    Board(Call first, Schedule schedule) {
        Channel channel = first.team().openChannel();
        this.schedule = schedule;
        call = first;
        rank = channel.rank();
        size = channel.size();
        crowded = channel.isCrowded();
        area = FIRST_AREA + rank * AREA_BYTES;
        region = channel.newRegion(FIRST_AREA + (long) size * AREA_BYTES);
        others = new int[size - 1];
        for (int i = 0; i < others.length; i++) {
            others[i] = (rank + 1 + i) % size;
        }
    }

    boolean isReady() {
        if (!region.isReady()) {
            return false;
        }
        if (rank == 0) {
            region.signal(BoardLayout.CROWDING, crowded ? 2 : 1);
        }
        awaited = 0;
        if (!region.reached(0, BoardLayout.CROWDING, 1)) {
            return false;
        }
        memory = region.memory();

        crowded = region.getLong(BoardLayout.CROWDING) == 2;
        // Ranks that share CPUs all take a turn for each piece.
        pieceBytes = crowded ? MOST_BYTES : PIECE_BYTES;
        return true;
    }

    /** Starts a collective, whose data has this {@link Schedule#label()}. The call only names ranks in errors. */
    @SuppressWarnings("ReferenceEquality") // Storing an unchanged reference would cost the collector's write barrier.
    public void begin(Call call, int label) {
        if (this.call != call) {
            this.call = call;
        }
        this.label = label;
    }

    /** The rank whose flag was last found wanting. */
    public int awaited() {
        return awaited;
    }

    /** How much of each of so many blocks goes into one post. */
    int pieceBytes(int blocks) {
        return Math.min(pieceBytes, MOST_BYTES / blocks & -LINE);
    }

    /** Where in {@link #memory} to write the next post's payload, or {@link #WAIT} until the readers have caught up. */
    int reserve(int bytes) {
        int inRing = (INLINE_BYTES - bytes) >> 31;
        reserved = (bytes + LINES - 1) & -LINES & inRing;
        if (room() < 0 && !makeRoom()) {
            return WAIT;
        }
        int inSlot = ((int) (step + 1) & (SLOTS - 1)) * LINES + INLINE;
        place = area + ((inSlot & ~inRing) | ((RING + ((int) head & (RING_BYTES - 1))) & inRing));
        return place;
    }

    /** Negative unless there are slots and ring for the next post, and for what that claims. */
    private long room() {
        long ring = RING_BYTES - MOST_CLAIMED_BYTES - (head + reserved - headAfter[(int) released & (SLOTS - 1)]);
        return ring | (SLOTS - 2 - (step - released));
    }

    /** Waits for half of what is outstanding, or it would ask the readers at every step. */
    @NoInline
    private boolean makeRoom() {
        do {
            long wanted = (released + step) / 2;
            for (int reader : others) {
                awaited = reader;
                if (!region.reached(reader, slot(reader, wanted + 1), 2 * (wanted + 1))) {
                    return false;
                }
            }
            released = wanted;
        } while (room() < 0);
        return true;
    }

    private static int slot(int rank, long step) {
        return FIRST_AREA + rank * AREA_BYTES + ((int) step & (SLOTS - 1)) * LINES;
    }

    /** Publishes the reserved payload, with a length for readers to check. */
    @NoInline
    void post(long length) {

        int slot = slot(rank, ++step);
        region.putLong(slot + LABEL, (long) label << Integer.SIZE | place);
        region.putLong(slot + LENGTH, length);
        region.signal(slot, 2 * step);
        posted = true;
        taken = 0;
        head += reserved;
        headAfter[(int) step & (SLOTS - 1)] = head;

        // Readers still hold the next post's lines from the last lap, and taking them back now costs nobody a wait.
        // Unless this rank only writes: its readers are then on its heels, and would take the first line again.
        int claimed = (reserved & ((reserved - MOST_CLAIMED_BYTES - 1) >> 31) & hasRead) - (LINE & ~hasRead);
        hasRead = 0;
        int line = slot(rank, step + 1) + LABEL;
        int ring = area + RING + ((int) head & (RING_BYTES - 1));
        for (int done = -LINE; done < claimed; done += LINE) {
            region.putLong(line, 0);
            line = ring + done + LINE;
        }
    }

    /** Where a rank's payload lies, or {@link #WAIT} until it has posted this call and length. */
    @NoInline
    int find(int writer, int when, long length) {
        int slot = slot(writer, step + when);
        awaited = writer;
        if (!region.reached(writer, slot, 2 * (step + when))) {
            return WAIT;
        }
        hasRead = -1;
        long word = region.getLong(slot + LABEL);
        if (((region.getLong(slot + LENGTH) ^ length) | ((int) (word >>> Integer.SIZE) ^ label)) != 0
                && !agrees(writer, slot, length, true)) {
            return WAIT;
        }
        return (int) word;
    }

    /** Throws if it can tell how a post differs from this rank's call. */
    private boolean agrees(int writer, int slot, long length, boolean takesData) {
        int theirs = (int) (region.getLong(slot + LABEL) >>> Integer.SIZE);
        long sent = region.getLong(slot + LENGTH);
        if (sent == length && (takesData ? schedule.accept(call, writer, theirs) : schedule.hasStamp(theirs))) {
            return true;
        }
        schedule.disagree(call, writer, theirs, sent, length);
        return false;
    }

    /** A step with no data, which ends once all ranks have come to it. */
    @NoInline
    boolean meet() {
        if (!posted) {
            if (reserve(0) == WAIT) {
                return false;
            }
            post(0);
        }
        for (; taken < others.length; taken++) {
            if (find(others[taken], LAST, 0) == WAIT) {
                return false;
            }
        }
        posted = false;
        return true;
    }

    /** Shows the reserved payload, which must fit its slot, to ranks that {@link #findOffer}. A post may replace it. */
    void offer(long length) {
        int slot = slot(rank, step + 1);
        region.putLong(slot + LABEL, (long) label << Integer.SIZE | place | OFFERS);
        region.putLong(slot + LENGTH, length);
        region.signal(slot, 2 * step + 1);
    }

    /** Where a rank's offer for the next step lies, or 0 if it has posted instead, or {@link #WAIT}. */
    int findOffer(int writer, long length, boolean takesData) {
        int slot = slot(writer, step + 1);
        awaited = writer;
        if (!region.reached(writer, slot, 2 * step + 1) || !agrees(writer, slot, length, takesData)) {
            return WAIT;
        }
        int word = (int) region.getLong(slot + LABEL);
        return (word & OFFERS) == 0 ? 0 : word - OFFERS;
    }

    /** Ends a step in which all ranks have offered, and leaves the offer for those that still look for it. */
    void closeOffer() {
        headAfter[(int) ++step & (SLOTS - 1)] = head;
        region.signal(slot(rank, step), 2 * step);
    }

    /** Whether a rank has come to {@link #closeOffer()} too. */
    boolean hasClosedOffer(int writer) {
        awaited = writer;
        return region.reached(writer, slot(writer, step), 2 * step);
    }
}
