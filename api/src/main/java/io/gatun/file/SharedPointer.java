package io.gatun.file;

import io.gatun.Communicator;
import io.gatun.core.GatunException;
import io.gatun.core.Message;
import io.gatun.core.Request;
import io.gatun.core.Steps;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The pointer that a file's ranks share. It lives in the memory of rank 0, whose engine answers for it whatever that rank
 * is doing, so it needs no second file and no lock. Any thread may move it.
 */
final class SharedPointer implements Runnable {
    private static final int KEEPER = 0;

    private final Communicator ranks;
    private final AtomicLong units = new AtomicLong();

    /** No rank may use it before all have been through a collective call after this. */
    SharedPointer(Communicator ranks) {
        this.ranks = ranks;
        if (ranks.rank() == KEEPER) {
            ranks.channel().onArrival(this);
        }
    }

    long getAndAdd(long more) {
        return ranks.rank() == KEEPER ? units.getAndAdd(more) : ask(more);
    }

    private synchronized long ask(long more) {
        long[] before = new long[1];
        ranks.sendReceive(
                MemorySegment.ofArray(new long[] {more}), KEEPER, MemorySegment.ofArray(before), KEEPER, Tags.POINTER);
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
        return ranks.broadcast(units.get(), KEEPER);
    }

    /** All ranks call it, between two collective calls. */
    void set(long position) {
        units.set(position);
    }

    @Override
    public void run() {
        try {
            Message question;
            while ((question = ranks.tryTake(Communicator.ANY_SOURCE, Tags.POINTER)) != null) {
                ranks.channel().newTask(new Answer(question)).start();
            }
        } catch (GatunException closedOrBroken) {
            // Whoever asked gets the same failure from the communicator.
        }
    }

    private final class Answer implements Steps {
        private final long[] word = new long[1];
        private final MemorySegment message = MemorySegment.ofArray(word);
        private final int asker;
        private final Request question;
        private @Nullable Request reply;

        Answer(Message arrived) {
            asker = arrived.status().source();
            question = arrived.startReceive(message, 0, 1, Datatype.LONG);
        }

        @Override
        public boolean advance() {
            if (reply == null && question.isDone()) {
                word[0] = units.getAndAdd(word[0]);
                reply = ranks.startSend(message, asker, Tags.POINTER);
            }
            return reply != null && reply.isDone();
        }
    }
}
