package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.ProcessId;
import io.gatun.core.transport.Link;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The deaths that this rank has seen or heard of, which it passes on. Owner only.
 *
 * <p>News goes out on every link before anything that it causes, so a rank hears of a death before it hears that somebody
 * gave up because of it. It also goes to the ranks 1, 2, 4, 8... places further on, which reaches a whole job in a
 * logarithmic number of steps, and to the next rank that is still there, which reaches it whoever else has gone.
 */
final class Casualties {
    private final Engine engine;

    /** Oldest first, each with how its death was noticed. */
    private final SequencedMap<Peer, String> evidence = new LinkedHashMap<>();

    private int changes;
    private boolean reviewDue;
    private boolean keepsWatch;

    Casualties(Engine engine) {
        this.engine = engine;
    }

    /** 0 until the first death, and different after each. */
    int changes() {
        return changes;
    }

    /** The first death in a group, but for some. */
    @Nullable
    GatunException firstIn(Members members, Set<Peer> ignored) {
        for (Peer casualty : evidence.keySet()) {
            if (members.includes(casualty) && !ignored.contains(casualty)) {
                return casualty.death;
            }
        }
        return null;
    }

    /** Adds the first casualty, if there is one, to the description of a later event. */
    String withFirst(String event) {
        return evidence.isEmpty()
                ? event
                : event + "; the first to die was " + evidence.firstEntry().getKey();
    }

    GatunException describe(Peer peer, String how) {
        GatunException own = engine.failure();
        return own != null
                ? own
                : peer.death != null
                        ? peer.death
                        : new GatunException(Kind.PEER, withFirst(peer + " died (" + how + ")"));
    }

    /** Takes the peer for dead from now on, and says why. */
    GatunException add(Peer peer, String how, boolean mayLive) {
        if (peer.death != null) {
            return peer.death;
        }
        peer.mayLive = mayLive;
        GatunException death = peer.id.equals(engine.self())
                ? new GatunException(Kind.PEER, "the other ranks have given " + peer + " up for dead (" + how + ")")
                : describe(peer, how);
        for (Peer other : engine.peers.all()) {
            if (other.isInformed) {
                tell(other, peer, how);
            }
        }
        peer.death = death;
        evidence.put(peer, how);
        changes++;
        spread();
        peer.onDeath(death);
        engine.contexts.failAllThatInclude(peer, death);
        for (Context context : engine.contexts.all()) {
            if (context.revocation != null) {
                context.revocation.takeOverFromDead();
            }
        }
        engine.noteEvent();
        noteAbsence();
        return death;
    }

    void onObituary(Peer from, TextFrame frame) {
        ProcessId id = new ProcessId(frame.subject, frame.number);
        long job = engine.self().job();
        boolean ours = id.job() == job;
        BadFrameException.require(
                id.rank() >= 0 && (!ours || id.rank() < engine.jobSize()), "it told of a rank that is not in the job");
        // Of the two ends of a cut link, the first to be heard is believed. A client is no witness against a server.
        boolean credible = from.death == null && (from.id.job() == job || from.id.job() == id.job());
        if (credible && (ours || engine.contexts.include(id))) {
            add(engine.peers.get(id), frame.text, frame.kind == Frames.CUT_OFF);
        }
    }

    /** Connects to a peer, and has it hear of all deaths, so far and to come, before whatever is sent to it next. */
    void inform(Peer peer) {
        peer.watch();
        if (!peer.isInformed && !peer.id.equals(engine.self())) {
            peer.isInformed = true;
            for (Map.Entry<Peer, String> entry : evidence.entrySet()) {
                tell(peer, entry.getKey(), entry.getValue());
            }
        }
    }

    private void tell(Peer listener, Peer casualty, String how) {
        if (listener.absence == null) {
            obituary(casualty, how).sendTo(listener);
            engine.pollSoon();
        }
    }

    private static TextFrame obituary(Peer casualty, String how) {
        return new TextFrame(
                casualty.mayLive ? Frames.CUT_OFF : Frames.OBITUARY, casualty.id.job(), casualty.id.rank(), how);
    }

    /** A casualty that still connects learns why it is turned away, or it would take this rank for dead. */
    void explainRefusal(Peer caller, Link link) {
        String how = evidence.get(caller);
        if (how != null) {
            obituary(caller, how).emit(link);
        }
    }

    private void spread() {
        for (Peer peer : engine.peers.all()) {
            if (peer.isLinked()) {
                inform(peer);
            }
        }
        for (long step = 1; step < engine.jobSize(); step *= 2) {
            inform(ahead(step));
        }
        // Each rank that has gone widens the search, so that the ranks of a lost host do not time out one by one.
        int wanted = 1;
        for (int step = 1; step < engine.jobSize() && wanted > 0; step++) {
            Peer peer = ahead(step);
            inform(peer);
            wanted += peer.isMissing() ? 1 : -1;
        }
    }

    private Peer ahead(long step) {
        ProcessId self = engine.self();
        return engine.peers.get(new ProcessId(self.job(), (int) ((self.rank() + step) % engine.jobSize())));
    }

    /** From now on keeps a link to the next rank that is still there. If all do, every death has a witness. */
    Peer keepWatch() {
        keepsWatch = true;
        return watchNext();
    }

    /** Returns this rank if no other is left. */
    private Peer watchNext() {
        for (int step = 1; step < engine.jobSize(); step++) {
            Peer peer = ahead(step);
            peer.watch();
            if (!peer.isMissing()) {
                return peer;
            }
        }
        return ahead(0);
    }

    /** A peer has gone, in whatever way, so that others may have to be told or asked in its place. */
    void noteAbsence() {
        if (!reviewDue && !engine.isReleased() && (changes != 0 || keepsWatch || engine.ballots != null)) {
            reviewDue = true;
            engine.handOver(this::review);
        }
    }

    /** Whether a rank that closes may still have to tell others. */
    boolean isReviewDue() {
        return reviewDue;
    }

    private void review() {
        reviewDue = false;
        if (!evidence.isEmpty() && !engine.isReleased()) {
            spread();
        }
        if (keepsWatch && !engine.isClosed()) {
            watchNext();
        }
        if (engine.ballots != null) {
            engine.ballots.advanceAll();
        }
    }

    void forget(Peer peer) {
        if (evidence.remove(peer) != null) {
            changes++;
        }
    }
}
