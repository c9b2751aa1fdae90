package io.gatun.internal.monitor;

import io.gatun.collectives.internal.Inbox;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.control.Note;
import io.gatun.core.data.Datatype;
import io.gatun.core.engine.Engine;
import io.gatun.core.engine.inspect.Inspector;
import io.gatun.core.watch.DeadlockWatch;
import io.gatun.core.watch.RankView;
import io.gatun.core.watch.RemoteSurvey;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;

/**
 * The deadlock watch of a job that Gatun's launcher did not start. Rank 0 asks the others by messages, but only while it
 * is blocked itself, so it connects to none of them before that. Nothing here waits in the engine, where it would count as
 * a second waiting thread.
 */
final class PeerSurvey extends RemoteSurvey implements AutoCloseable {
    /** Far from the keys that others derive contexts with. */
    private static final long KEY = 0x696e_7175_6972_7921L;

    /** The tag of the report that ends the job. Any other tag is the number of a question. */
    private static final int VERDICT = 0;

    private final Channel channel;
    private final Inspector inspector;
    private final Function<Boolean, RankView> own;

    /** A paused rank is not asked again. Only the engine's owner uses it. */
    private final BitSet unanswered = new BitSet();

    private final Inbox listener;

    /** Takes this rank's own view, with or without details. */
    PeerSurvey(Channel world, Function<Boolean, RankView> own) {
        super(world.size());
        this.own = own;
        inspector = Engine.inspectorOf(world);
        channel = world.open(world.deriveContext(KEY), world.group(), world.group());
        listener = new Inbox(channel, Channel.ANY_TAG, this::take);
    }

    /** Begins to answer. */
    void listen() {
        channel.onArrival(listener);
        inspector.runOwned(listener);
    }

    /** Rank 0's part. Returns once it has ended the job, or at an interrupt. */
    void watch() {
        DeadlockWatch.run(this, finding -> {
            // Logged in any case, since another rank's exception may end the job before this one's is printed.
            finding.log();
            if (finding.proved()) {
                end(finding);
                Thread.currentThread().interrupt();
            }
        });
    }

    @Override
    public boolean awaitNextLook() throws InterruptedException {
        do {
            Thread.sleep(DeadlockWatch.PERIOD);
        } while (own.apply(false).state() != RankView.State.BLOCKED);
        return true;
    }

    private void end(DeadlockWatch.Finding finding) {
        byte[] verdict = (finding.headline() + "; rank 0 has logged where").getBytes(StandardCharsets.UTF_8);
        inspector.runOwned(() -> {
            for (int rank = 1; rank < channel.size(); rank++) {
                tell(rank, VERDICT, verdict);
            }
            fail(finding.text());
        });
    }

    private void fail(String report) {
        inspector.failAll(new GatunException(GatunException.Kind.DEADLOCK, report));
    }

    @Override
    protected void send(Note question) {
        inspector.runOwned(() -> {
            boolean all = question.rank() == Note.ALL;
            if (all || question.rank() == 0) {
                answer(own.apply(wantsDetails(question)).toNote(question.number()));
            }
            for (int rank = 1; rank < channel.size(); rank++) {
                if (all || rank == question.rank()) {
                    ask(rank, question);
                }
            }
        });
    }

    private void ask(int rank, Note question) {
        if (!isThere(rank)) {
            // It may only be cut off from this rank.
            List<String> doubts = List.of("may still be running");
            List<String> lines = List.of("has closed the job, died or cannot be reached");
            answer(new RankView(rank, RankView.State.ENDED, 0, RankView.Counts.NONE, doubts, lines)
                    .toNote(question.number()));
        } else if (!unanswered.get(rank)) {
            tell(rank, question.number(), new byte[0]);
            unanswered.set(rank);
        }
    }

    private boolean isThere(int rank) {
        try {
            Object _ = channel.tryProbe(rank, VERDICT);
            return true;
        } catch (GatunException absent) {
            return false;
        }
    }

    /** Nobody asks how it went: a rank that has left shows in the next round. */
    private void tell(int rank, int tag, byte[] data) {
        Request _ = channel.startSend(
                MemorySegment.ofArray(data), 0, data.length, Datatype.BYTE, rank, tag, SendMode.STANDARD);
        inspector.ignoreFrames(channel.group().member(rank), 1, 0);
    }

    private void take(int from, int tag, byte[] data) {
        inspector.ignoreFrames(channel.group().member(from), 0, 1);
        if (channel.rank() == 0) {
            unanswered.clear(from);
            answer(new Note(Note.Kind.VIEW, from, tag, data));
        } else if (tag == VERDICT) {
            fail(new String(data, StandardCharsets.UTF_8));
        } else {
            boolean detailed = wantsDetails(new Note(Note.Kind.INSPECT, channel.rank(), tag, data));
            tell(0, tag, own.apply(detailed).toNote(tag).data());
        }
    }

    @Override
    public void close() {
        channel.close();
    }
}
