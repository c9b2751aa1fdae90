package io.gatun.core.engine.onesided;

import static io.gatun.core.engine.wire.BadFrameException.require;

import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.GatunException;
import io.gatun.core.engine.message.Connection;
import io.gatun.core.engine.message.Messaging;
import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.message.Protocol;
import io.gatun.core.engine.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** An engine's exposures by id: it passes frames, and the news of a peer's end, to them. Owner only. */
public final class Exposures implements Protocol {
    /** See {@link AccessFrames}. */
    static final int ACCESS = -15;

    /** A control frame. Id: {@link Frames#ASKS} or 0. Detail: for how many ranks on it holds. Handle: an exposure. */
    static final int ABANDONED = -21;

    private final Messaging messaging;
    private final Long2ObjectHashMap<ExposureState> byId = new Long2ObjectHashMap<>();
    private @Nullable Updater updater;
    private boolean unfenced;

    public Exposures(Messaging messaging) {
        this.messaging = messaging;
    }

    Updater updater() {
        assert messaging.progress.isOwner();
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
        assert messaging.progress.isOwner();
        byId.put(exposure.id, exposure);
        messaging.progress.pending++;
        return exposure;
    }

    @Override
    public int[] frameKinds() {
        return new int[] {ACCESS, ABANDONED};
    }

    @Override
    public void onControl(Connection connection, int kind, int verb, int done, long bytes, long id) {
        Peer from = connection.peer;
        boolean asks = verb == Frames.ASKS;
        ExposureState exposure = byId.get(id);
        if (exposure != null && !exposure.region.isClosed()) {
            require(exposure.channel.includes(from), "it spoke of memory of a group that it is not in");
            exposure.abandonment.onFrame(from, asks, done);
        } else if (asks) {
            Abandonment.answer(from, id, 1);
        }
    }

    @Override
    public boolean isMoving() {
        return byId.values().stream().anyMatch(exposure -> exposure.targets.haveAccesses());
    }

    void forgetIfUnused(ExposureState exposure) {
        assert messaging.progress.isOwner();
        if (exposure.region.tryRelease() && byId.remove(exposure.id) != null) {
            messaging.progress.pending--;
        }
    }

    @Override
    public boolean onFrame(Connection from, int kind, long frame, int length) {
        if (kind == ABANDONED) {
            return Protocol.super.onFrame(from, kind, frame, length);
        }
        require(length >= AccessFrames.HEADER, "an access is shorter than its header");
        long id = RawMemory.getLong(frame + AccessFrames.EXPOSURE);
        int verb = AccessFrames.getByte(frame + AccessFrames.VERB);
        ExposureState exposure = byId.get(id);
        if (verb < AccessFrames.DESCRIPTION) {
            return toProxy(from, exposure, id, verb, frame, length);
        }
        Target target = exposure == null || exposure.region.isClosed() ? null : exposure.targets.of(from.peer);
        if (target != null) {
            target.onFrame(from, verb, frame, length);
        } else {
            // It crossed this rank's word that it has let go.
            require(verb == AccessFrames.CLOSED || verb == AccessFrames.RECALL, "it answered what was not asked");
            from.link.release();
        }
        return true;
    }

    private boolean toProxy(
            Connection from, @Nullable ExposureState exposure, long id, int verb, long frame, int length) {
        Peer peer = from.peer;
        OriginProxy proxy = exposure == null ? null : exposure.region.proxies.get(peer.index);
        if (verb == AccessFrames.RELEASED) {
            from.link.release();
            if (exposure != null && proxy != null) {
                proxy.leave();
                forgetIfUnused(exposure);
            }
            return true;
        }
        if (proxy == null) {
            require(verb == AccessFrames.DESCRIBE, "it accessed memory that was not described to it");
            require(
                    exposure == null || exposure.channel.includes(peer),
                    "it asked for memory of a group that it is not in");
            // Nobody asks before all ranks have exposed, so an unknown exposure has been closed.
            ExposedRegion region = exposure != null ? exposure.region : closedRegion();
            proxy = new OriginProxy(messaging, peer, id, region, updater());
            region.proxies.put(peer.index, proxy);
        }
        return proxy.onFrame(from.link, verb, frame, length);
    }

    private ExposedRegion closedRegion() {
        ExposedRegion region = new ExposedRegion(messaging, MemorySegment.NULL, false, 0);
        region.close();
        return region;
    }

    @Override
    public void onPeerEnded(Peer peer, GatunException reason, boolean died) {
        if (byId.isEmpty()) {
            return;
        }
        for (ExposureState exposure : List.copyOf(byId.values())) {
            exposure.abandonment.onAnswer(peer, 1);
            Target target = exposure.targets.of(peer);
            if (target != null) {
                target.onPeerEnded(reason);
            }
            OriginProxy proxy = exposure.region.proxies.get(peer.index);
            if (proxy != null) {
                RegionLock.unlockFor(exposure.region.lock(), exposure.channel.local.rankOf(peer));
                proxy.leave();
                if (died && !exposure.region.isClosed()) {
                    // Others may wait for a change that it was to make here, and need not be connected to it.
                    exposure.channel.revoke(reason.kind(), String.valueOf(reason.getMessage()));
                }
                forgetIfUnused(exposure);
            }
        }
    }

    @Override
    public void close() {
        for (ExposureState exposure : byId.values()) {
            exposure.targets.all.forEach(target -> target.cutOff(messaging.closedError()));
        }
    }
}
