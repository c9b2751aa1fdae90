package io.gatun.core.engine;

import static io.gatun.core.engine.BadFrameException.require;

import io.gatun.core.GatunException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** An engine's exposures by id: it passes frames, and the news of a peer's end, to them. Owner only. */
final class Exposures implements AutoCloseable {
    private final Engine engine;
    private final Long2ObjectHashMap<ExposureState> byId = new Long2ObjectHashMap<>();
    private @Nullable Updater updater;
    private boolean unfenced;

    Exposures(Engine engine) {
        this.engine = engine;
    }

    Updater updater() {
        if (updater == null) {
            updater = new Updater();
        }
        return updater;
    }

    /**
     * Call it before a direct load, or with each direct store. A load must not pass an earlier store that was flushed;
     * a fence here, and not in the flush, costs nothing in a run of puts or of gets.
     */
    void orderDirect(boolean stores) {
        if (unfenced && !stores) {
            VarHandle.fullFence();
        }
        unfenced = stores;
    }

    ExposureState add(ExposureState exposure) {
        byId.put(exposure.id, exposure);
        return exposure;
    }

    void onAbandoned(Peer from, long id, boolean asks, int done) {
        ExposureState exposure = byId.get(id);
        if (exposure != null && !exposure.space.isClosed()) {
            require(exposure.channel.includes(from), "it spoke of memory of a group that it is not in");
            exposure.abandonment.onFrame(from, asks, done);
        } else if (asks) {
            Abandonment.answer(from, id, 1);
        }
    }

    /** Whether an access of this rank's is under way. */
    boolean hasAccesses() {
        return byId.values().stream().anyMatch(exposure -> exposure.targets.haveAccesses());
    }

    void forgetIfUnused(ExposureState exposure) {
        if (exposure.space.tryRelease()) {
            byId.remove(exposure.id);
        }
    }

    /** Releases the frame, or returns false to get it again. */
    boolean dispatch(Connection from, long frame, int length) {
        require(length >= AccessFrames.HEADER, "an access is shorter than its header");
        long id = Frames.getLong(frame + AccessFrames.EXPOSURE);
        int verb = AccessFrames.getByte(frame + AccessFrames.VERB);
        ExposureState exposure = byId.get(id);
        if (verb < AccessFrames.DESCRIPTION) {
            return toVisitor(from, exposure, id, verb, frame, length);
        }
        Target target = exposure == null || exposure.space.isClosed() ? null : exposure.targets.of(from.peer);
        if (target != null) {
            target.onFrame(from, verb, frame, length);
        } else {
            // It crossed this rank's word that it has let go.
            require(verb == AccessFrames.CLOSED || verb == AccessFrames.RECALL, "it answered what was not asked");
            from.link.release();
        }
        return true;
    }

    private boolean toVisitor(
            Connection from, @Nullable ExposureState exposure, long id, int verb, long frame, int length) {
        Peer peer = from.peer;
        Visitor visitor = exposure == null ? null : exposure.space.visitors.get(peer.index);
        if (verb == AccessFrames.RELEASED) {
            from.link.release();
            if (exposure != null && visitor != null) {
                visitor.leave();
                forgetIfUnused(exposure);
            }
            return true;
        }
        if (visitor == null) {
            require(verb == AccessFrames.DESCRIBE, "it accessed memory that was not described to it");
            require(
                    exposure == null || exposure.channel.includes(peer),
                    "it asked for memory of a group that it is not in");
            // Nobody asks before all ranks have exposed, so an unknown exposure has been closed.
            Space space = exposure != null ? exposure.space : closedSpace();
            visitor = new Visitor(engine, peer, id, space, updater());
            space.visitors.put(peer.index, visitor);
        }
        return visitor.onFrame(from.link, verb, frame, length);
    }

    private Space closedSpace() {
        Space space = new Space(engine, MemorySegment.NULL, false, 0);
        space.close();
        return space;
    }

    void peerEnded(Peer peer, GatunException reason, boolean died) {
        if (byId.isEmpty()) {
            return;
        }
        for (ExposureState exposure : List.copyOf(byId.values())) {
            exposure.abandonment.onAnswer(peer, 1);
            Target target = exposure.targets.of(peer);
            if (target != null) {
                target.onPeerEnded(reason);
            }
            Visitor visitor = exposure.space.visitors.get(peer.index);
            if (visitor != null) {
                Gate.unlockFor(exposure.space.gate(), exposure.channel.local.rankOf(peer));
                visitor.leave();
                if (died && !exposure.space.isClosed()) {
                    // Others may wait for a change that it was to make here, and need not be connected to it.
                    exposure.channel.revoke(reason.kind(), String.valueOf(reason.getMessage()));
                }
                forgetIfUnused(exposure);
            }
        }
    }

    /** Call it before the transports unmap what peers have shared. */
    @Override
    public void close() {
        for (ExposureState exposure : byId.values()) {
            exposure.targets.all.forEach(target -> target.cutOff(engine.closedError()));
        }
    }
}
