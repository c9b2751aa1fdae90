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
 * <p>If a sender has unequal blocks for its receivers, its post starts with the place and length of each.
 */
final class DirectExchange extends BoardStage {
    /** The post holds the blocks, and the sender is free at once. */
    private static final int COPIED = 0;

    /** The post holds a handle; receivers copy straight from the sender's buffer while it waits. */
    private static final int LENT = 1;

    /** The blocks follow as messages. */
    private static final int SENT = 2;

    private static final int ENTRY_BYTES = 2 * Long.BYTES;

    /** From these sizes of a block on, saving a copy is worth waiting for the receivers; waiting is dear if crowded. */
    private static final long LEND_BYTES = Long.getLong("t.lend", 4096);

    private static final long CROWDED_LEND_BYTES = Long.getLong("t.clend", 32 * 1024);

    private final Schedule schedule;
    private boolean offered;
    private boolean lent;
    private boolean taken;
    private int next;
    private int end;

    DirectExchange(Board board, Schedule schedule) {
        super(board);
        this.schedule = schedule;
    }

    @Override
    public void begin(Call call) {
        Collective kind = call.kind();
        boolean root = call.root() == board.rank;
        if (kind.hasRoot() || !call.isUniform()) {
            board.begin();
        } else {
            board.beginMutual(call.bytes());
        }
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

    @Override
    public boolean advance(Call call) {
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

    private boolean offerAndKeepOwn(Call call) {
        Collective kind = call.kind();
        Buffer send = call.send();
        if (send.isAbsent()) {
            return true;
        }
        if (!(kind.isToRoot() && call.root() == board.rank) && !offer(call, send)) {
            return false;
        }
        if (!call.receive().isAbsent()) {
            schedule.copyNow(send, kind.scatters() ? board.rank : 0, call.receive(), kind.gathers() ? board.rank : 0);
        }
        return true;
    }

    private boolean offer(Call call, Buffer send) {
        boolean scatters = call.kind().scatters();
        int blocks = scatters ? board.size - 1 : 1;
        long bytes = scatters ? send.bytes() - send.bytesOf(board.rank) : send.bytesOf(0);
        long table = hasTable(call) ? (long) ENTRY_BYTES * blocks : 0;
        boolean fits = table + bytes <= Board.MOST_BYTES;
        if (!fits || bytes >= blocks * (board.crowded ? CROWDED_LEND_BYTES : LEND_BYTES)) {
            long handle = isContiguous(send)
                    ? board.region.lend(send.data(), 0, send.data().byteSize())
                    : NodeRegion.NOT_SHARED;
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
            send.pack(block, board.memory, place);
            if (table != 0) {
                enter(payload, index, place, send.bytesOf(block));
            }
            place += send.bytesOf(block);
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
            if (!call.kind().isToRoot() || to == call.root()) {
                schedule.sendNow(call, send.block(call.kind().scatters() ? to : 0), to);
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

    private static boolean isContiguous(Buffer buffer) {
        for (int block = 0; block < buffer.blockCount(); block++) {
            if (!buffer.typeOf(block).isContiguous()) {
                return false;
            }
        }
        return true;
    }
}
