package io.gatun.collectives.direct;

import static io.gatun.collectives.direct.Board.WAIT;
import static io.gatun.collectives.direct.BoardLayout.MOST_BYTES;

import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Neighbors;
import io.gatun.collectives.Schedule;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;

/**
 * Moves blocks whose lengths not every rank knows, in one step. A post starts with a table, which has a long for each
 * destination in the order of sending. The blocks that fit follow it, and the others travel as messages.
 *
 * <pre>
 * bits:  63..57        56     55..40                          39..36    35..0
 *        destination   last   place in the payload, in longs  element   length in bytes
 * </pre>
 */
final class UnequalExchange {
    private static final int DESTINATION = 57;
    private static final long LAST = 1L << 56;
    private static final int PLACE = 40;
    private static final int PLACE_MASK = 0xffff;
    private static final int ELEMENT = 36;
    private static final int ELEMENT_MASK = 0xf;
    private static final long LENGTH_MASK = (1L << ELEMENT) - 1;

    /** The place of a block that is a message. No other has it, since the table itself lies there. */
    private static final int ELSEWHERE = 0;

    /** A last entry, for no rank. */
    private static final long EMPTY = -1;

    private final Board board;
    private final Schedule schedule;

    UnequalExchange(Board board, Schedule schedule) {
        this.board = board;
        this.schedule = schedule;
    }

    boolean advance(Call call) {
        Collective kind = call.kind();
        boolean amongNeighbors = kind.isAmongNeighbors();
        if (!board.posted) {
            if (!post(call)) {
                return false;
            }
            if (!amongNeighbors) {
                Direct.keepOwn(call, schedule);
            }
        }
        int sources = amongNeighbors ? call.neighbors().sourceCount() : board.others.length;
        for (; board.taken < sources && !call.receive().isAbsent(); board.taken++) {
            int turn = board.taken;
            int source = amongNeighbors ? call.neighbors().source(turn) : board.others[turn];
            if (source == Channel.NO_RANK || (kind.isFromRoot() && source != call.root())) {
                continue;
            }
            int table = board.find(source, Board.LAST, 0);
            if (table == WAIT) {
                return false;
            }
            long entry = amongNeighbors
                    ? search(table, call.neighbors(), turn)
                    : board.region.getLong(table + (kind.isToRoot() ? 0 : sources - 1 - turn) * Long.BYTES);
            take(call, source, amongNeighbors ? turn : kind.gathers() ? source : 0, table, entry);
        }
        board.posted = false;
        return true;
    }

    private int destinationCount(Call call) {
        if (call.kind().isAmongNeighbors()) {
            return call.neighbors().destinationCount();
        }
        if (call.kind().isToRoot()) {
            return call.isRoot() ? 0 : 1;
        }
        return call.send().isAbsent() ? 0 : board.others.length;
    }

    private boolean post(Call call) {
        Collective kind = call.kind();
        Buffer send = call.send();
        int entries = destinationCount(call);
        if (entries > MOST_BYTES / Long.BYTES) {
            throw new GatunException(Kind.TOPOLOGY, entries + " edges from one rank of a node are too many");
        }
        int end = Math.max(entries, 1) * Long.BYTES;
        // Each block may need padding.
        int room = (int) Math.min(MOST_BYTES, 2L * end + (entries == 0 ? 0 : send.bytes()));
        int table = board.reserve(room);
        if (table == WAIT) {
            return false;
        }
        board.region.putLong(table, EMPTY);
        int place = ELSEWHERE;
        for (int turn = 0; turn < entries; turn++) {
            int edge = kind.isAmongNeighbors() ? call.neighbors().blockToSend(turn) : -1;
            int to =
                    edge >= 0 ? call.neighbors().destination(edge) : kind.isToRoot() ? call.root() : board.others[turn];
            int block = !kind.scatters() ? 0 : edge >= 0 ? edge : to;
            long bytes = send.bytesOf(block);
            if (kind.scatters() || turn == 0) { // Otherwise all destinations read one copy.
                place = end + bytes <= room ? end : ELSEWHERE;
                if (place != ELSEWHERE && bytes > 0) {
                    send.pack(block, board.memory, table + place);
                    end += ((int) bytes + Long.BYTES - 1) & -Long.BYTES;
                }
            }
            if (place == ELSEWHERE && to != Channel.NO_RANK) {
                schedule.sendNow(call, send.block(block), to);
            }
            board.region.putLong(
                    table + turn * Long.BYTES,
                    (long) to << DESTINATION
                            | (turn == entries - 1 ? LAST : 0)
                            | (long) (place / Long.BYTES) << PLACE
                            | (long) send.elementOf(block) << ELEMENT
                            | (bytes & LENGTH_MASK));
        }
        board.post(0);
        return true;
    }

    /** The entry for an incoming edge, or {@link #EMPTY}. Several edges from one rank pair up in order. */
    private long search(int table, Neighbors neighbors, int edge) {
        int toPass = 0;
        for (int earlier = 0; earlier < edge; earlier++) {
            toPass += neighbors.source(earlier) == neighbors.source(edge) ? 1 : 0;
        }
        for (int at = table; ; at += Long.BYTES) {
            long entry = board.region.getLong(at);
            if (entry >>> DESTINATION == board.rank && toPass-- == 0) {
                return entry;
            }
            if ((entry & LAST) != 0) {
                return EMPTY;
            }
        }
    }

    private void take(Call call, int source, int block, int table, long entry) {
        Buffer receive = call.receive();
        long bytes = receive.bytesOf(block);
        if (entry == EMPTY) {
            throw new GatunException(
                    Kind.MISMATCH,
                    "rank %d expects more blocks from rank %d than that has edges to it".formatted(board.rank, source));
        }
        if (((entry ^ bytes) & LENGTH_MASK) != 0) {
            schedule.disagree(call, source, schedule.stamp(), entry & LENGTH_MASK, bytes);
        }
        schedule.checkElements(call, source, (int) (entry >>> ELEMENT) & ELEMENT_MASK, receive.elementOf(block));
        int place = ((int) (entry >>> PLACE) & PLACE_MASK) * Long.BYTES;
        if (place == ELSEWHERE) {
            schedule.receiveNow(call, receive.block(block), source);
        } else if (bytes > 0) {
            receive.unpack(block, board.memory, table + place);
        }
    }
}
