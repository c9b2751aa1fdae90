package io.gatun.core.engine.onesided;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.engine.message.Endpoint;
import io.gatun.core.engine.message.Messaging;
import io.gatun.core.engine.progress.Progress;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** What the engine keeps of an exposure. It does not refer to the program's handle, which can so be collected. Owner only. */
final class ExposureState {
    final Messaging messaging;
    final Progress progress;
    final Endpoint channel;
    final Exposures exposures;
    final long id;
    final int rank;
    final ExposedRegion region;
    final Updater updater;
    final Targets targets;
    final Abandonment abandonment;

    /** Any thread may read it as a hint. */
    boolean closed;

    /** Set once the program has another rank's memory in hand, which must stay valid until it closes the exposure. */
    @Nullable
    ExposedMemory keptHandle;

    ExposureState(Exposures exposures, Endpoint parent, MemorySegment memory, boolean dynamic) {
        messaging = parent.messaging;
        progress = parent.progress;
        rank = parent.rank();
        region = new ExposedRegion(messaging, memory, dynamic, rank);
        this.exposures = exposures;
        channel = parent.duplicate();
        channel.revokeWith(parent);
        id = channel.context.id;
        updater = exposures.updater();
        targets = new Targets(this);
        abandonment = new Abandonment(channel, () -> {
            withdraw();
            channel.close();
        });
    }

    void checkOpen() {
        assert progress.isOwner();
        if (closed) {
            throw closedError();
        }
        channel.throwIfRefused();
    }

    private static GatunException closedError() {
        return new GatunException(Kind.STATE, "the exposed memory is closed");
    }

    /** The handle is unreachable. Any thread. */
    void onDropped() {
        if (!closed && !messaging.isClosed()) {
            progress.handOver(() -> {
                if (!beginIfQuiet()) {
                    channel.newTask(this::beginIfQuiet).start();
                }
            });
        }
    }

    private boolean beginIfQuiet() {
        boolean quiet = !targets.haveAccesses();
        if (quiet) {
            abandonment.begin();
        }
        return quiet;
    }

    void withdraw() {
        assert progress.isOwner();
        closed = true;
        keptHandle = null;
        abandonment.end();
        for (Target target : targets.all) {
            target.end(closedError());
            target.advanceNow();
        }
        region.close();
        exposures.forgetIfUnused(this);
    }
}
