package io.gatun.collectives.direct;

import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;
import io.gatun.core.NodeRegion;

/**
 * Large blocks from a root to several receivers, which do the copying so that they work at the same time. The root
 * chooses by itself how to offer, so ranks may pass different kinds of memory.
 *
 * <p>A post starts with the place of each block. Unequal blocks come here after a {@link PostedExchange}, which has moved
 * the small ones and checked all lengths.
 */
final class DirectPull {
    /** The post holds the blocks, and the root is free at once. That is worth a copy for as much as fits. */
    private static final int COPIED = 0;

    /** The places are handles; receivers copy straight from the root's buffer while it waits. */
    private static final int LENT = 1;

    /** The blocks follow as messages. */
    private static final int SENT = 2;

    private final Board board;
    private final Schedule schedule;
    private long least;
    private boolean offered;
    private boolean lent;
    private int heard;

    DirectPull(Board board, Schedule schedule) {
        this.board = board;
        this.schedule = schedule;
    }

    static boolean suits(Board board, Call call) {
        return call.kind().isFromRoot() && board.size > 2;
    }

    void begin(Call call) {
        board.begin();
        least = board.leastLargeBytes(call);
        offered = false;
        heard = 0;
    }

    boolean advance(Call call) {
        if (call.root() != board.rank) {
            return take(call);
        }
        if (!offered) {
            if (!offer(call, call.send())) {
                return false;
            }
            offered = true;
            DirectPush.keepOwn(call, schedule);
            board.finish();
        }
        for (; lent && heard < board.size; heard++) {
            if (goesTo(call, heard) && !board.hasFinished(heard)) {
                return false;
            }
        }
        return true;
    }

    private static int blockFor(Call call, int rank) {
        return call.kind().scatters() ? rank : 0;
    }

    private boolean goesTo(Call call, int rank) {
        return rank != board.rank && call.send().bytesOf(blockFor(call, rank)) >= least;
    }

    private boolean isOffered(Call call, int block) {
        return !call.kind().scatters() || goesTo(call, block);
    }

    private boolean offer(Call call, Buffer send) {
        int blocks = send.blockCount();
        long bytes = 0;
        for (int block = 0; block < blocks; block++) {
            bytes += isOffered(call, block) ? send.bytesOf(block) : 0;
        }
        long table = (long) blocks * Long.BYTES;
        boolean fits = table + bytes <= Board.MOST_BYTES;
        if (!fits && !board.prepareToLend(send)) {
            return false;
        }
        long payload = board.reserve(fits ? table + bytes : table);
        if (payload == Board.NO_ROOM) {
            return false;
        }
        long handle = fits ? NodeRegion.NOT_SHARED : board.lend(send);
        lent = handle != NodeRegion.NOT_SHARED;
        long place = payload + table;
        for (int block = 0; block < blocks; block++) {
            board.setLong(payload + (long) block * Long.BYTES, lent ? handle + send.offsetOf(block) : place);
            if (fits && isOffered(call, block)) {
                send.pack(block, board.memory, place);
                place += send.bytesOf(block);
            }
        }
        board.post(lent ? LENT : fits ? COPIED : SENT, call.bytes());
        for (int turn = 1; !lent && !fits && turn < board.size; turn++) {
            int to = (board.rank + turn) % board.size;
            if (goesTo(call, to)) {
                schedule.sendNow(call, send.block(blockFor(call, to)), to);
            }
        }
        return true;
    }

    private boolean take(Call call) {
        int root = call.root();
        long payload = board.find(call, root, call.bytes());
        if (payload == Board.NOT_YET) {
            return false;
        }
        Buffer receive = call.receive();
        long place = board.getLong(payload + (long) blockFor(call, board.rank) * Long.BYTES);
        switch (board.modeOf(root)) {
            case COPIED -> receive.unpack(0, board.memory, place);
            case LENT -> receive.unpack(0, board.region.resolve(root, place), place & NodeRegion.OFFSET_MASK);
            default -> schedule.receiveNow(call, receive.block(0), root);
        }
        board.finish();
        return true;
    }
}
