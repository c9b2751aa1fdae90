package io.gatun.core.engine.onesided;

import io.gatun.core.data.Basic;
import io.gatun.core.engine.onesided.Target.Outcome;
import io.gatun.core.memory.Chunk;
import io.gatun.core.reduce.Update;
import io.gatun.core.transport.RemoteMemory;
import org.jspecify.annotations.Nullable;

/**
 * Has the adapter do those of a {@link Target}'s accesses that it can. It keeps only transfers of one kind in order, so
 * a change of kind waits for those in flight. Owner only.
 */
final class AdapterLane {
    private final Target target;
    private final RemoteMemory adapter;
    private final RegionDescriptor memory;

    /** The latest access that went this way. The adapter ends them in order. */
    private @Nullable RmaAccess latest;

    private long latestSequence;

    /** The chunk of the buffer that {@link #takes} last accepted. */
    private @Nullable Chunk local;

    AdapterLane(Target target, RemoteMemory adapter, RegionDescriptor memory) {
        this.target = target;
        this.adapter = adapter;
        this.memory = memory;
    }

    private @Nullable RmaAccess inFlight() {
        return latest != null && latest.sequence == latestSequence && latest.inTransfer ? latest : null;
    }

    boolean isIdle() {
        return inFlight() == null;
    }

    boolean hasAtomicsInFlight() {
        RmaAccess access = inFlight();
        return access != null && access.isAtomic();
    }

    boolean takes(RmaAccess access, boolean atomicsAllowed) {
        local = null;
        if (!access.atType.isContiguous()) {
            return false;
        }
        if (access.isAtomic()) {
            boolean adds = access.basic == Basic.LONG && (access.update == Update.SUM || access.update == Update.NONE);
            return atomicsAllowed
                    && (adds || access.verb == AccessFrames.COMPARE)
                    && access.bytes == Long.BYTES
                    && (memory.base() + access.at) % Long.BYTES == 0;
        }
        local = (access.hasData() ? access.data : access.result).pinForAdapter();
        return local != null && adapter.expose(local) != RemoteMemory.NO_KEY;
    }

    /** Takes the access that {@link #takes} has just accepted. */
    Outcome issue(RmaAccess access) {
        RmaAccess before = inFlight();
        if (before != null && (access.isAtomic() ? !before.isAtomic() : before.verb != access.verb)) {
            return Outcome.WAIT;
        }
        latest = access;
        latestSequence = access.sequence;
        access.sent = access.bytes;
        access.inTransfer = true;
        target.noteMove();
        long address = memory.base() + access.at;
        if (local != null && access.hasData()) {
            adapter.write(local, access.data.address(), memory.key(), address, access.bytes, access);
        } else if (local != null) {
            adapter.read(local, access.result.address(), memory.key(), address, access.bytes, access);
        } else if (access.verb == AccessFrames.COMPARE) {
            adapter.compareSwap(memory.key(), address, access.operand(1), access.operand(0), access);
        } else {
            adapter.fetchAdd(memory.key(), address, access.hasData() ? access.operand(0) : 0, access);
        }
        target.progress.pollSoon();
        return Outcome.ISSUED;
    }
}
