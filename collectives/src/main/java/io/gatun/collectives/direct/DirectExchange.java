package io.gatun.collectives.direct;

import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.core.NodeRegion;
import java.lang.foreign.MemorySegment;

/**
 * Broadcast, gather, scatter, allgather and all-to-all in one step: senders offer their blocks, and each receiver takes
 * its own. A sender chooses by itself how to offer, so ranks may pass different kinds of memory.
 *
 * <p>If a sender has unequal blocks for its receivers, its post starts with the place and length of each. Of blocks that
 * are left to {@link DirectPush}, only the length is offered.
 */
final class DirectExchange {
    /** The post holds the blocks, and the sender is free at once. */
    private static final int COPIED = 0;

    /** The post holds a handle; receivers copy straight from the sender's buffer while it waits. */
    private static final int LENT = 1;

    /** The blocks follow as messages. */
    private static final int SENT = 2;

    private static final int ENTRY_BYTES = 2 * Long.BYTES;

    /** From this size of a block on, saving a copy is worth waiting for the receivers. */
    private static final long LEND_BYTES = 128 * 1024;

    private final Board board;
    private final Schedule schedule;
    private boolean offered;
    private boolean lent;
    private boolean taken;
    private int next;
    private int end;
    private long pushedFrom;
    private boolean large;

    DirectExchange(Board board, Schedule schedule) {
        this.board = board;
        this.schedule = schedule;
    }

    void begin(Call call) {
        Collective kind = call.kind();
        boolean root = call.root() == board.rank;
        if (kind.hasRoot() || !call.isUniform()) {
            board.begin();
        } else {
            board.beginMutual(call.bytes());
        }
        pushedFrom = call.isUniform() ? Long.MAX_VALUE : DirectPush.leastBytes(board, call);
        large = false;
        offered = false;
        lent = false;
        taken = false;
        // Sources count on from this rank, so that not all read from the same one first.
        if (kind.isFromRoot()) {
            next = call.root() < board.rank ? call.root() + board.size : call.root();
            end = root ? next : next + 1;
        } else {
            next = board.rank + 1;
            end = kind.isToRoot() && !root ? next : board.rank + board.size;
        }
    }

    boolean advance(Call call) {
        if (!offered) {
            if (!offerAndKeepOwn(call)) {
                return false;
            }
            offered = true;
        }
        if (!taken) {
            for (; next < end; next++) {
                if (!take(call, next < board.size ? next : next - board.size)) {
                    return false;
                }
            }
            board.finish();
            taken = true;
        }
        return !lent || (call.kind().isToRoot() ? board.hasFinished(call.root()) : board.haveAllFinished());
    }

    boolean leavesLargeBlocks() {
        return pushedFrom != Long.MAX_VALUE;
    }

    /** Whether this rank has left any block, its own included. */
    boolean hasLargeBlocks() {
        return large;
    }

    private boolean ownIsLarge(Call call) {
        return !call.send().isAbsent() && call.send().bytesOf(call.kind().scatters() ? board.rank : 0) >= pushedFrom;
    }

    private boolean offerAndKeepOwn(Call call) {
        boolean offers = !call.send().isAbsent() && !(call.kind().isToRoot() && call.root() == board.rank);
        if (offers && !offer(call, call.send())) {
            return false;
        }
        if (ownIsLarge(call)) {
            large = true;
        } else {
            keepOwn(call, schedule);
        }
        return true;
    }

    static void keepOwn(Call call, Schedule schedule) {
        if (!call.send().isAbsent() && !call.receive().isAbsent()) {
            int from = call.kind().scatters() ? call.rank() : 0;
            schedule.copyNow(call.send(), from, call.receive(), call.kind().gathers() ? call.rank() : 0);
        }
    }

    private boolean offer(Call call, Buffer send) {
        boolean scatters = call.kind().scatters();
        int blocks = scatters ? board.size - 1 : 1;
        long bytes = 0;
        for (int index = 0; index < blocks; index++) {
            long length = send.bytesOf(scatters ? destination(index) : 0);
            bytes += length < pushedFrom ? length : 0;
            large |= length >= pushedFrom;
        }
        long table = hasTable(call) ? (long) ENTRY_BYTES * blocks : 0;
        boolean fits = table + bytes <= Board.MOST_BYTES;
        if (!fits || bytes >= blocks * LEND_BYTES) {
            long handle = lend(board, send);
            if (handle != NodeRegion.NOT_SHARED || !fits) {
                return offerInPlace(call, send, handle, table);
            }
        }
        long payload = board.reserve(table + bytes);
        if (payload == Board.NO_ROOM) {
            return false;
        }
        long place = payload + table;
        for (int index = 0; index < blocks; index++) {
            int block = scatters ? destination(index) : 0;
            long length = send.bytesOf(block);
            if (table != 0) {
                enter(payload, index, place, length);
            }
            if (length < pushedFrom) {
                send.pack(block, board.memory, place);
                place += length;
            }
        }
        board.post(COPIED, table != 0 ? 0 : send.bytesOf(0));
        return true;
    }

    private boolean offerInPlace(Call call, Buffer send, long handle, long table) {
        long payload = board.reserve(Math.max(table, Long.BYTES));
        if (payload == Board.NO_ROOM) {
            return false;
        }
        for (int index = 0; table != 0 && index < board.size - 1; index++) {
            int block = destination(index);
            enter(payload, index, handle + send.offsetOf(block), send.bytesOf(block));
        }
        if (table == 0) {
            board.setLong(payload, handle + send.offsetOf(0));
        }
        lent = handle != NodeRegion.NOT_SHARED;
        board.post(lent ? LENT : SENT, table != 0 ? 0 : send.bytesOf(0));
        for (int index = 0; !lent && index < board.size - 1; index++) {
            int to = destination((board.rank + index) % (board.size - 1));
            int block = call.kind().scatters() ? to : 0;
            if ((!call.kind().isToRoot() || to == call.root()) && send.bytesOf(block) < pushedFrom) {
                schedule.sendNow(call, send.block(block), to);
            }
        }
        return true;
    }

    private boolean take(Call call, int source) {
        Buffer receive = call.receive();
        int block = call.kind().gathers() ? source : 0;
        long bytes = receive.bytesOf(block);
        boolean table = hasTable(call);
        if (!board.hasPosted(call, source, table ? 0 : bytes)) {
            return false;
        }
        long payload = board.payloadOf(source);
        int mode = board.modeOf(source);
        int index = !call.kind().scatters() ? 0 : board.rank < source ? board.rank : board.rank - 1;
        long place = payload + index * bytes;
        if (table) {
            long entry = payload + (long) index * ENTRY_BYTES;
            place = board.getLong(entry);
            if (board.getLong(entry + Long.BYTES) != bytes) {
                schedule.disagree(call, source, schedule.stamp(), board.getLong(entry + Long.BYTES), bytes);
            }
        }
        if (bytes >= pushedFrom) {
            large = true;
            return true;
        }
        if (mode == COPIED) {
            receive.unpack(block, board.memory, place);
        } else if (mode == SENT) {
            schedule.receiveNow(call, receive.block(block), source);
        } else if (bytes > 0) {
            long handle = table ? place : board.getLong(payload) + (call.kind().scatters() ? board.rank * bytes : 0);
            MemorySegment memory = board.region.resolve(source, handle);
            receive.unpack(block, memory, handle & NodeRegion.OFFSET_MASK);
        }
        return true;
    }

    private static boolean hasTable(Call call) {
        return !call.isUniform() && call.kind().scatters();
    }

    /** The ranks other than this one, counted from 0. */
    private int destination(int index) {
        return index < board.rank ? index : index + 1;
    }

    private void enter(long table, int index, long place, long bytes) {
        board.setLong(table + (long) index * ENTRY_BYTES, place);
        board.setLong(table + (long) index * ENTRY_BYTES + Long.BYTES, bytes);
    }

    /** The handle of a buffer's whole segment, if the other ranks can reach it and need not know its layout. */
    static long lend(Board board, Buffer buffer) {
        for (int block = 0; block < buffer.blockCount(); block++) {
            if (!buffer.typeOf(block).isContiguous()) {
                return NodeRegion.NOT_SHARED;
            }
        }
        return board.region.lend(buffer.data(), 0, buffer.data().byteSize());
    }
}
