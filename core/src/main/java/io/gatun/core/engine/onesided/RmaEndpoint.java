package io.gatun.core.engine.onesided;

import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.engine.message.Messaging;
import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.progress.Progress;
import io.gatun.core.engine.progress.Work;
import io.gatun.core.engine.util.Chain;
import io.gatun.core.transport.Link;
import java.util.Objects;

/** One end of the talk with one peer about one exposure. It writes frames when the link has room. Owner only. */
abstract class RmaEndpoint implements Work {
    /** After so many frames the engine gets a turn. */
    static final int FRAMES_PER_TURN = 64;

    final Messaging messaging;
    final Progress progress;
    final Peer peer;

    private final long exposure;
    private final Chain.Node<Work> scheduled = new Chain.Node<>(this);
    private int moves;
    private boolean woken;

    RmaEndpoint(Messaging messaging, Peer peer, long exposure) {
        this.messaging = messaging;
        progress = messaging.progress;
        this.peer = peer;
        this.exposure = exposure;
    }

    /** Does what can be done now. Returns whether the rest needs another poll, as opposed to word from the peer. */
    abstract boolean advance();

    @Override
    public final int work() {
        moves = 0;
        woken = false;
        if ((!advance() && !woken) || peer.isGone()) {
            scheduled.remove();
        }
        return moves;
    }

    final void advanceNow() {
        assert progress.isOwner();
        if (advance()) {
            advanceLater();
        }
    }

    /** For completions, which may come while {@link #advance()} runs. */
    final void advanceLater() {
        assert progress.isOwner();
        woken = true;
        progress.schedule(scheduled);
        progress.pollSoon();
    }

    /** Keeps a waiting thread from going to sleep. */
    final void noteMove() {
        moves++;
    }

    final boolean canWrite() {
        return peer.outbox.clearLink() != null;
    }

    /** The link that frames go to. Call it once there is one. */
    final Link link() {
        return Objects.requireNonNull(peer.connection).link;
    }

    /** A frame with its header, or {@link Link#NO_FRAME}. */
    final long claim(int verb, int detail, int flags, int length) {
        assert progress.isOwner();
        long frame = canWrite() ? link().claim(length) : Link.NO_FRAME;
        if (frame != Link.NO_FRAME) {
            RawMemory.putInt(frame, Exposures.ACCESS);
            RawMemory.putLong(frame + AccessFrames.EXPOSURE, exposure);
            RawMemory.putInt(frame + AccessFrames.VERB, verb | detail << 8 | flags << 24);
        }
        return frame;
    }

    final void commit() {
        link().commit();
        moves++;
    }

    /** Sends a bare header, or returns false. */
    final boolean say(int verb, int flags) {
        if (claim(verb, 0, flags, AccessFrames.HEADER) == Link.NO_FRAME) {
            return false;
        }
        commit();
        return true;
    }
}
