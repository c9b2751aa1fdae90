package io.gatun.collectives.direct;

import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.core.NodeRegion;

/**
 * Moves large blocks with one copy: receivers lend their buffers, and each sender packs straight into them. Had the
 * receiver read the sender's buffer instead, the sender's next writes to it would each wait for the receiver's cache,
 * which costs more than the copy. A receiver that cannot lend gets messages.
 *
 * <p>A post has the handle of each source's block, or only of the first if they are all alike. Unequal blocks come here
 * after a {@link PostedExchange}, which has moved the small ones and checked all lengths.
 */
final class DirectPush {
    private static final int LENT = 0;
    private static final int REFUSED = 1;

    private final Board board;
    private final Schedule schedule;
    private boolean invited;
    private boolean keptOwn;
    private boolean lent;
    private long least;
    private int pushed;
    private int heard;

    DirectPush(Board board, Schedule schedule) {
        this.board = board;
        this.schedule = schedule;
    }

    static void keepOwn(Call call, Schedule schedule) {
        if (!call.send().isAbsent() && !call.receive().isAbsent()) {
            int from = call.kind().scatters() ? call.rank() : 0;
            schedule.copyNow(call.send(), from, call.receive(), call.kind().gathers() ? call.rank() : 0);
        }
    }

    void begin(Call call) {
        board.begin();
        least = board.leastLargeBytes(call);
        invited = false;
        keptOwn = false;
        lent = false;
        pushed = 1;
        heard = 0;
    }

    boolean advance(Call call) {
        if (!invited) {
            if (!invite(call)) {
                return false;
            }
            invited = true;
        }
        for (; pushed < board.size; pushed++) {
            int to = board.rank + pushed;
            if (!push(call, to < board.size ? to : to - board.size)) {
                keepOwnOnce(call);
                return false;
            }
        }
        if (pushed == board.size) {
            board.finish();
            pushed++;
            keepOwnOnce(call);
        }
        for (; lent && heard < board.size; heard++) {
            if (comesFrom(call, heard) && !hasPushed(call, heard)) {
                return false;
            }
        }
        return true;
    }

    /** This rank's own block fills a wait, or comes last, so that it keeps no other rank waiting. */
    private void keepOwnOnce(Call call) {
        if (!keptOwn) {
            keptOwn = true;
            keepOwn(call, schedule);
        }
    }

    private boolean hasPushed(Call call, int source) {
        return (!call.isUniform() || board.find(call, source, call.bytes()) != Board.NOT_YET)
                && board.hasFinished(source);
    }

    private boolean comesFrom(Call call, int source) {
        Collective kind = call.kind();
        return source != board.rank
                && !call.receive().isAbsent()
                && (!kind.isFromRoot() || source == call.root())
                && call.receive().bytesOf(kind.gathers() ? source : 0) >= least;
    }

    private boolean invite(Call call) {
        boolean any = false;
        for (int source = 0; source < board.size && !any; source++) {
            any = comesFrom(call, source);
        }
        Buffer receive = call.receive();
        if (!any) {
            return announce(call);
        }
        if (!board.prepareToLend(receive)) {
            return false;
        }
        int entries = call.isUniform() ? 1 : receive.blockCount();
        long payload = board.reserve((long) entries * Long.BYTES);
        if (payload == Board.NO_ROOM) {
            return false;
        }
        long handle = board.lend(receive);
        for (int block = 0; block < entries; block++) {
            board.setLong(payload + (long) block * Long.BYTES, handle + receive.offsetOf(block));
        }
        lent = handle != NodeRegion.NOT_SHARED;
        board.post(lent ? LENT : REFUSED, call.bytes());
        for (int source = 0; !lent && source < board.size; source++) {
            if (comesFrom(call, source)) {
                schedule.receiveNow(call, receive.block(call.kind().gathers() ? source : 0), source);
            }
        }
        return true;
    }

    /** A rank that only sends posts too, so that its receivers can see that it is in the same call. */
    private boolean announce(Call call) {
        if (call.isUniform()) {
            if (board.reserve(0) == Board.NO_ROOM) {
                return false;
            }
            board.post(REFUSED, call.bytes());
        }
        return true;
    }

    private boolean push(Call call, int to) {
        Collective kind = call.kind();
        Buffer send = call.send();
        int block = kind.scatters() ? to : 0;
        if (send.isAbsent() || (kind.isToRoot() && to != call.root()) || send.bytesOf(block) < least) {
            return true;
        }
        long payload = board.find(call, to, call.bytes());
        if (payload == Board.NOT_YET) {
            return false;
        }
        if (board.modeOf(to) == REFUSED) {
            schedule.sendNow(call, send.block(block), to);
            return true;
        }
        int place = kind.gathers() ? board.rank : 0;
        long handle = call.isUniform()
                ? board.getLong(payload) + place * call.bytes()
                : board.getLong(payload + (long) place * Long.BYTES);
        send.pack(block, board.region.resolve(to, handle), handle & NodeRegion.OFFSET_MASK);
        return true;
    }
}
