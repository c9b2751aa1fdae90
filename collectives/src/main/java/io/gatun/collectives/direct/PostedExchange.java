package io.gatun.collectives.direct;

import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Neighbors;
import io.gatun.collectives.Schedule;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.Objects;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * The barrier, and every collective that only moves data, in one step: senders post their small blocks, and each
 * receiver takes its own. A plan is made once and serves any call that differs only in where its buffers lie.
 *
 * <p>If blocks are unequal, a post starts with a {@link BlockTable}. Of a large block only the length
 * is posted. Between neighbours it follows as a message, and otherwise in a second step.
 */
@SuppressWarnings("ReferenceEquality") // Parts have no value.
final class PostedExchange {
    private static final long NOT_POSTED = -1;

    /** A block, and its way to or from one rank. A list of them runs faster than a loop over few array elements. */
    private static final class Part {
        int peer;
        int block;
        long offset;
        long bytes;

        /** Where in the payload to write or read it, unless a table says so. */
        long place;

        /** For a sender, its entry in the table. For a receiver, how many entries to pass over. */
        long entry;

        /** The entry that gave a receiver its place, or 0, which none is. */
        long entryFound;

        @Nullable
        Part next;
    }

    private final Board board;
    private final Schedule schedule;

    // Each list hangs on a head that is no part, and keeps the parts of earlier plans behind its end.
    private final Part sent = new Part();
    private final Part received = new Part();
    private final Part ownSource = new Part();
    private final Part ownTarget = new Part();
    private Part lastSent = sent;
    private Part lastReceived = received;

    private long limit;
    private boolean posts;
    private boolean keepsOwn;
    private boolean tabled;
    private boolean amongNeighbors;
    private boolean large;
    private long payloadBytes;
    private long postedLength;

    private boolean posted;
    private Part taken = received;

    PostedExchange(Board board, Schedule schedule) {
        this.board = board;
        this.schedule = schedule;
    }

    /** Whether the plan leaves blocks of this rank to messages or to the second step. */
    boolean hasLargeBlocks() {
        return large;
    }

    void plan(Call call) {
        limit = board.leastLargeBytes(call);
        amongNeighbors = call.kind().isAmongNeighbors();
        tabled = !call.isUniform();
        large = false;
        lastSent = sent;
        lastReceived = received;
        if (amongNeighbors) {
            listEdges(call, call.neighbors());
        } else {
            listRanks(call);
        }
        layOut(call);
    }

    private void listRanks(Call call) {
        Collective kind = call.kind();
        boolean root = call.root() == board.rank;
        posts = !kind.hasRoot() || root == kind.isFromRoot();
        for (int to = 0; posts && to < board.size; to++) {
            if (kind.scatters() ? to != board.rank : to == 0) {
                lastSent = append(lastSent, to, call.send(), to);
            }
        }
        // Sources count on from this rank, so that not all read from the same one first.
        for (int turn = 1; turn < board.size; turn++) {
            int source = (board.rank + turn) % board.size;
            if (kind.isFromRoot() ? source == call.root() : root || !kind.isToRoot()) {
                Part part = append(lastReceived, source, call.receive(), kind.gathers() ? source : 0);
                part.entry = !kind.scatters() ? 0 : board.rank < source ? board.rank : board.rank - 1;
                part.place = part.entry * aligned(part.bytes);
                lastReceived = part;
            }
        }
        keepsOwn = !call.send().isAbsent() && !call.receive().isAbsent();
        if (keepsOwn) {
            describe(ownSource, call.send(), kind.scatters() ? board.rank : 0);
            describe(ownTarget, call.receive(), kind.gathers() ? board.rank : 0);
            keepsOwn = ownSource.bytes < limit;
        }
    }

    private void listEdges(Call call, Neighbors neighbors) {
        posts = true;
        keepsOwn = false;
        for (int turn = 0; turn < neighbors.destinationCount(); turn++) {
            int edge = neighbors.blockToSend(turn);
            if (neighbors.destination(edge) != Channel.NO_RANK) {
                int block = call.kind().scatters() ? edge : 0;
                lastSent = append(lastSent, neighbors.destination(edge), call.send(), block);
            }
        }
        for (int edge = 0; edge < neighbors.sourceCount(); edge++) {
            if (neighbors.source(edge) != Channel.NO_RANK) {
                lastReceived = append(lastReceived, neighbors.source(edge), call.receive(), edge);
                lastReceived.entry = 0;
                for (int earlier = 0; earlier < edge; earlier++) {
                    lastReceived.entry += neighbors.source(earlier) == neighbors.source(edge) ? 1 : 0;
                }
            }
        }
    }

    private Part append(Part last, int peer, Buffer buffer, int block) {
        Part part = last.next;
        if (part == null) {
            part = new Part();
            last.next = part;
        }
        part.peer = peer;
        part.entryFound = 0;
        describe(part, buffer, block);
        return part;
    }

    private void describe(Part part, Buffer buffer, int block) {
        part.block = block;
        part.offset = buffer.offsetOf(block) - buffer.offset();
        part.bytes = buffer.bytesOf(block);
        large |= part.bytes >= limit;
    }

    private void layOut(Call call) {
        long entries = 0;
        for (Part part = sent; part != lastSent; part = after(part)) {
            entries++;
        }
        long end = tabled ? BlockTable.bytesFor(entries) : 0;
        if (end > Board.MOST_BYTES) {
            throw new GatunException(Kind.TOPOLOGY, entries + " edges from one rank of a node are too many");
        }
        long start = NOT_POSTED;
        for (Part part = sent; part != lastSent; ) {
            part = after(part);
            // All neighbours of an allgather read one copy.
            boolean repeated = start != NOT_POSTED && !call.kind().scatters();
            if (!repeated) {
                start = part.bytes < limit && end + part.bytes <= Board.MOST_BYTES ? end : NOT_POSTED;
                end += start == NOT_POSTED ? 0 : aligned(part.bytes);
            }
            large |= start == NOT_POSTED;
            part.place = repeated ? NOT_POSTED : start;
            int element = call.send().elementOf(part.block);
            part.entry = BlockTable.entry(
                    part.peer, Math.max(start, BlockTable.ELSEWHERE), element, part.bytes, part == lastSent);
        }
        payloadBytes = end;
        postedLength = tabled ? 0 : lastSent.bytes;
    }

    private static long aligned(long bytes) {
        return BitUtil.align(bytes, (long) Long.BYTES);
    }

    private static Part after(Part part) {
        return Objects.requireNonNull(part.next);
    }

    void begin() {
        board.begin();
        posted = false;
    }

    /** Ends with the step unfinished on the board. */
    boolean advance(Call call) {
        Part part = taken;
        if (!posted) {
            if (posts && !post(call)) {
                return false;
            }
            if (keepsOwn) {
                keepOwn(call);
            }
            posted = true;
            part = received;
        }
        for (; part != lastReceived; part = after(part)) {
            if (!take(call, after(part))) {
                taken = part;
                return false;
            }
        }
        return true;
    }

    /** A bound on what any rank has posted in this step. */
    long mostPosted(Call call) {
        return call.isUniform() ? aligned(call.bytes()) * (call.kind().scatters() ? board.size : 1) : Long.MAX_VALUE;
    }

    private boolean post(Call call) {
        long payload = board.reserve(payloadBytes);
        if (payload == Board.NO_ROOM) {
            return false;
        }
        Buffer send = call.send();
        if (tabled) {
            postTable(call, payload);
        }
        for (Part part = sent; payloadBytes > 0 && part != lastSent; ) {
            part = after(part);
            if (part.place != NOT_POSTED) {
                send.typeOf(part.block)
                        .pack(
                                send.data(),
                                send.offset() + part.offset,
                                0,
                                board.memory,
                                payload + part.place,
                                part.bytes);
            }
        }
        board.post(0, postedLength);
        return true;
    }

    private void postTable(Call call, long table) {
        if (sent == lastSent) {
            board.setLong(table, BlockTable.EMPTY);
        }
        long at = table;
        for (Part part = sent; part != lastSent; at += BlockTable.ENTRY_BYTES) {
            part = after(part);
            board.setLong(at, part.entry);
            if (large && amongNeighbors && BlockTable.placeOf(part.entry) == BlockTable.ELSEWHERE) {
                schedule.sendNow(call, call.send().block(part.block), part.peer);
            }
        }
    }

    private void keepOwn(Call call) {
        Buffer send = call.send();
        Buffer receive = call.receive();
        if (receive.typeOf(ownTarget.block).isContiguous()) {
            long to = receive.offset() + ownTarget.offset;
            send.typeOf(ownSource.block)
                    .pack(send.data(), send.offset() + ownSource.offset, 0, receive.data(), to, ownSource.bytes);
        } else {
            schedule.copyNow(send, ownSource.block, receive, ownTarget.block);
        }
    }

    private boolean take(Call call, Part part) {
        long payload = board.find(call, part.peer, tabled ? 0 : part.bytes);
        if (payload == Board.NOT_YET) {
            return false;
        }
        long place = part.place;
        if (tabled) {
            place = lookUp(call, part, payload);
            if (place == BlockTable.ELSEWHERE) {
                if (amongNeighbors) {
                    schedule.receiveNow(call, call.receive().block(part.block), part.peer);
                }
                return true;
            }
        }
        if (part.bytes > 0 && part.bytes < limit) {
            Buffer receive = call.receive();
            receive.typeOf(part.block)
                    .unpack(
                            receive.data(),
                            receive.offset() + part.offset,
                            0,
                            board.memory,
                            payload + place,
                            part.bytes);
        }
        return true;
    }

    private long lookUp(Call call, Part part, long table) {
        long entry = amongNeighbors
                ? BlockTable.search(board, table, part.entry)
                : board.getLong(table + part.entry * BlockTable.ENTRY_BYTES);
        // Taking the place from the last run lets the processor fetch the block while it waits for the table.
        if (entry != part.entryFound) {
            part.place = check(call, part, entry);
            part.entryFound = entry;
        }
        return part.place;
    }

    private long check(Call call, Part part, long entry) {
        if (entry == BlockTable.EMPTY) {
            throw new GatunException(
                    Kind.MISMATCH,
                    "rank %d expects more blocks from rank %d than that has edges to it"
                            .formatted(board.rank, part.peer));
        }
        if (!BlockTable.hasLength(entry, part.bytes)) {
            schedule.disagree(call, part.peer, schedule.stamp(), BlockTable.lengthOf(entry), part.bytes);
        }
        schedule.checkElements(
                call, part.peer, BlockTable.elementOf(entry), call.receive().elementOf(part.block));
        return BlockTable.placeOf(entry);
    }
}
