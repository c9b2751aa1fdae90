package io.gatun.core.engine.onesided;

import io.gatun.core.engine.message.Endpoint;
import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.wire.Frames;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds out when all ranks have closed or dropped an exposure that this one has dropped. Until then its memory stays, since
 * a rank that only serves the others has no more use for its handle. A rank asks the first one after it that is not known
 * to be done. That answers once it is, and says how many more it knows of, so the distances double. Owner only.
 */
final class Abandonment {
    private final Endpoint channel;
    private final Runnable withdrawal;
    private final List<Peer> askers = new ArrayList<>(0);

    /** How many ranks, from this one on, are known to be done. */
    private int done;

    Abandonment(Endpoint channel, Runnable withdrawal) {
        this.channel = channel;
        this.withdrawal = withdrawal;
    }

    /** The program has dropped its handle. */
    void begin() {
        done = 1;
        answerAll();
        askNext();
    }

    /** The program has closed its handle. */
    void end() {
        done = 0;
        answerAll();
    }

    private void answerAll() {
        askers.forEach(asker -> answer(asker, channel.context.id, 1));
        askers.clear();
    }

    static void answer(Peer asker, long exposure, int done) {
        asker.control(Exposures.ABANDONED, 0, done, 0, exposure);
    }

    void onFrame(Peer from, boolean asks, int count) {
        if (!asks) {
            onAnswer(from, count);
        } else if (done > 0) {
            answer(from, channel.context.id, done);
        } else {
            askers.add(from);
        }
    }

    /** A rank that has ended counts as an answer of 1. */
    void onAnswer(Peer from, int count) {
        if (done > 0 && done < channel.size() && from.index == next().index) {
            done += Math.clamp(count, 1, channel.size() - done);
            askNext();
        }
    }

    private Peer next() {
        return channel.local.peer((channel.rank() + done) % channel.size());
    }

    private void askNext() {
        while (done < channel.size() && next().isGone()) {
            done++;
        }
        if (done == channel.size()) {
            withdrawal.run();
        } else {
            next().control(Exposures.ABANDONED, Frames.ASKS, 0, 0, channel.context.id);
            next().watch();
        }
    }
}
