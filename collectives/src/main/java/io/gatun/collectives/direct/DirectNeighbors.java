package io.gatun.collectives.direct;

import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Neighbors;
import io.gatun.collectives.Schedule;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import org.agrona.BitUtil;

/**
 * The neighbourhood collectives in one step. A post has an entry for each edge, in the order of sending: a long with the
 * destination and the length, and then the block. A large block goes as a message instead.
 */
final class DirectNeighbors {
    private static final int SENT = -1;
    private static final long END = -1;

    private final Board board;
    private final Schedule schedule;
    private boolean posted;
    private int next;

    DirectNeighbors(Board board, Schedule schedule) {
        this.board = board;
        this.schedule = schedule;
    }

    void begin() {
        board.begin();
        posted = false;
        next = 0;
    }

    boolean advance(Call call) {
        Neighbors neighbors = call.neighbors();
        if (!posted && !post(call, neighbors)) {
            return false;
        }
        for (; next < neighbors.sourceCount(); next++) {
            int source = neighbors.source(next);
            if (source != Channel.NO_RANK) {
                if (!board.hasPosted(call, source, 0)) {
                    return false;
                }
                take(call, neighbors, source);
            }
        }
        board.finish();
        return true;
    }

    private boolean post(Call call, Neighbors neighbors) {
        Buffer send = call.send();
        boolean scatters = call.kind().scatters();
        int edges = neighbors.destinationCount();
        long most = Math.min(DirectPush.LEAST_BYTES, Board.MOST_BYTES / (edges + 1) - 2L * Long.BYTES);
        long bytes = Long.BYTES;
        for (int edge = 0; edge < edges; edge++) {
            long length = send.bytesOf(scatters ? edge : 0);
            bytes += entryBytes(length < most ? length : SENT);
        }
        if (bytes > Board.MOST_BYTES) {
            throw new GatunException(Kind.TOPOLOGY, edges + " edges from one rank of a node are too many");
        }
        long entry = board.reserve(bytes);
        if (entry == Board.NO_ROOM) {
            return false;
        }
        for (int turn = 0; turn < edges; turn++) {
            int edge = neighbors.blockToSend(turn);
            int to = neighbors.destination(edge);
            int block = scatters ? edge : 0;
            if (to == Channel.NO_RANK) {
                continue;
            }
            int length = send.bytesOf(block) < most ? (int) send.bytesOf(block) : SENT;
            board.setLong(entry, (long) to << Integer.SIZE | Integer.toUnsignedLong(length));
            if (length == SENT) {
                schedule.sendNow(call, send.block(block), to);
            } else {
                send.pack(block, board.memory, entry + Long.BYTES);
            }
            entry += entryBytes(length);
        }
        board.setLong(entry, END);
        board.post(0, 0);
        posted = true;
        return true;
    }

    private void take(Call call, Neighbors neighbors, int source) {
        int earlierEdges = 0;
        for (int block = 0; block < next; block++) {
            earlierEdges += neighbors.source(block) == source ? 1 : 0;
        }
        long entry = board.payloadOf(source);
        long head = board.getLong(entry);
        while (head != END && (head >> Integer.SIZE != board.rank || earlierEdges-- > 0)) {
            entry += entryBytes(lengthIn(head));
            head = board.getLong(entry);
        }
        Buffer receive = call.receive();
        if (head == END) {
            throw new GatunException(
                    Kind.MISMATCH,
                    "rank %d expects more blocks from rank %d than that has edges to it".formatted(board.rank, source));
        } else if (lengthIn(head) == SENT) {
            schedule.receiveNow(call, receive.block(next), source);
        } else if (lengthIn(head) == receive.bytesOf(next)) {
            receive.unpack(next, board.memory, entry + Long.BYTES);
        } else {
            schedule.disagree(call, source, schedule.stamp(), lengthIn(head), receive.bytesOf(next));
        }
    }

    private static int lengthIn(long head) {
        return (int) head;
    }

    private static long entryBytes(long length) {
        return Long.BYTES + (length == SENT ? 0 : BitUtil.align(length, (long) Long.BYTES));
    }
}
