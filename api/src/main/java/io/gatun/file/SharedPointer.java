package io.gatun.file;

import io.gatun.Communicator;
import io.gatun.collectives.internal.Inbox;
import io.gatun.core.Request;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The pointer that a file's ranks share. It lives in the memory of rank 0, whose engine answers for it whatever that rank
 * is doing, so it needs no second file and no lock. Any thread may move it.
 */
final class SharedPointer {
    /** On a file's private communicator, whose other tags are {@link TwoPhase}'s. */
    static final int TAG = 0;

    private static final int OWNER = 0;

    private final Communicator ranks;
    private final AtomicLong units = new AtomicLong();
    // The channel holds its listener weakly.
    @SuppressWarnings("FieldCanBeLocal")
    private final Inbox questions;

    /** No rank may use it before all have been through a collective call after this. */
    SharedPointer(Communicator ranks) {
        this.ranks = ranks;
        questions = new Inbox(ranks.channel(), TAG, this::answer);
        if (ranks.rank() == OWNER) {
            ranks.channel().onArrival(questions);
        }
    }

    long getAndAdd(long more) {
        return ranks.rank() == OWNER ? units.getAndAdd(more) : ask(more);
    }

    private synchronized long ask(long more) {
        long[] before = new long[1];
        ranks.sendReceive(MemorySegment.ofArray(new long[] {more}), OWNER, MemorySegment.ofArray(before), OWNER, TAG);
        return before[0];
    }

    /** Collective: moves it past all ranks' units, and returns where this rank's start. */
    long getAndAddInOrder(long more) {
        long through = ranks.scan(more, Op.SUM);
        int last = ranks.size() - 1;
        return ranks.broadcast(ranks.rank() == last ? getAndAdd(through) : 0, last) + through - more;
    }

    /** Collective: where it stands once every rank has made its earlier calls. */
    long settle() {
        ranks.barrier();
        return ranks.broadcast(units.get(), OWNER);
    }

    /** All ranks call it, between two collective calls. */
    void set(long position) {
        units.set(position);
    }

    private void answer(int asker, int tag, byte[] question) {
        long more = MemorySegment.ofArray(question).get(ValueLayout.JAVA_LONG_UNALIGNED, 0);
        Request _ = ranks.startSend(MemorySegment.ofArray(new long[] {units.getAndAdd(more)}), asker, tag);
    }
}
