package io.gatun.core.engine;

import static io.gatun.core.engine.AccessFrames.PAYLOAD;
import static io.gatun.core.engine.AccessFrames.has;
import static io.gatun.core.engine.BadFrameException.require;

import io.gatun.core.memory.Chunk;
import io.gatun.core.transport.Link;
import io.gatun.core.transport.RemoteMemory;
import io.gatun.core.transport.SharedMemory;

/** Stands for one origin at the rank that owns a {@link Space}, from its first question until it lets go. Owner only. */
final class Visitor extends Correspondent {
    private final Space space;
    private final RequestServer server;
    private boolean owesDescription;
    private boolean wantsCpu;
    private boolean usesAdapter;
    private boolean recalled;
    private boolean dismissed;

    Visitor(Engine engine, Peer peer, long exposure, Space space, Updater updater) {
        super(engine, peer, exposure);
        this.space = space;
        server = new RequestServer(this, space, updater);
    }

    /** Takes a frame from the origin and releases it, or returns false to get it again. */
    boolean onFrame(Link link, int verb, long frame, int length) {
        if (verb == AccessFrames.DESCRIBE) {
            owesDescription = true;
            wantsCpu = has(frame, AccessFrames.WANTS_CPU);
            link.release();
        } else if (verb == AccessFrames.RECALLED) {
            require(recalled, "it gave back a right that was not recalled");
            link.release();
            leaveAdapter();
        } else if (!server.serve(link, verb, frame, length)) {
            return false;
        }
        advanceNow();
        return true;
    }

    /** The origin no longer reaches the memory. */
    void leave() {
        dismissed = true;
        space.visitors.remove(peer.index);
        leaveAdapter();
    }

    private void leaveAdapter() {
        if (usesAdapter) {
            usesAdapter = false;
            space.adapterLeft();
        }
    }

    boolean isDismissed() {
        return dismissed;
    }

    @Override
    boolean advance() {
        if (dismissed) {
            return false;
        }
        if (!server.sendReplies()) {
            return !server.isStreaming();
        }
        if (space.isClosed()) {
            dismissed = server.sendClosed();
            return !dismissed;
        }
        if (owesDescription && wantsCpu) {
            space.requireCpu();
        }
        if (usesAdapter && !recalled && space.isRecalling()) {
            recalled = say(AccessFrames.RECALL, 0);
            if (!recalled) {
                return true;
            }
        }
        if (owesDescription && (!wantsCpu || space.allowsCpu())) {
            owesDescription = !canWrite() || !describe();
            return owesDescription;
        }
        return false;
    }

    private boolean describe() {
        long place = Frames.UNREACHABLE;
        long key = 0;
        Chunk chunk = space.chunk();
        SharedMemory shared = link().sharedMemory();
        RemoteMemory remote = link().remoteMemory();
        if (chunk != null && shared != null && engine.heap.chunkAt(space.gate()) != null) {
            Chunk gateChunk = space.gateChunk(engine);
            if (!shared.share(chunk) || !shared.share(gateChunk)) {
                return false;
            }
            place = chunk.handleOf(space.memory.address());
            key = gateChunk.handleOf(space.gate());
        } else if (chunk != null && remote != null && space.memory.scope().isAlive()) {
            key = remote.expose(chunk);
            place = key == RemoteMemory.NO_KEY ? Frames.UNREACHABLE : space.memory.address();
        }
        int flags = (space.dynamic ? AccessFrames.DYNAMIC : 0)
                | (space.memory.isNative() && !space.dynamic ? AccessFrames.BULK : 0);
        long frame = claim(AccessFrames.DESCRIPTION, 0, flags, PAYLOAD);
        if (frame == Link.NO_FRAME) {
            return false;
        }
        usesAdapter = usesAdapter || (remote != null && place != Frames.UNREACHABLE && space.admit(remote));
        int withoutAdapter = space.allowsCpu() ? AccessFrames.CPU : AccessFrames.ASK_FIRST;
        AccessFrames.putByte(frame + AccessFrames.DETAIL, usesAdapter ? AccessFrames.ADAPTER : withoutAdapter);
        Frames.putLong(frame + AccessFrames.SIZE, space.memory.byteSize());
        Frames.putLong(frame + AccessFrames.PLACE, place);
        Frames.putLong(frame + AccessFrames.KEY, key);
        commit();
        return true;
    }
}
