package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** What the engine keeps of an exposure. It does not refer to the program's handle, which can so be collected. Owner only. */
final class ExposureState {
    final Engine engine;
    final EngineChannel channel;
    final long id;
    final int rank;
    final Space space;
    final Updater updater;
    final Targets targets;
    final Abandonment abandonment;

    /** Any thread may read it as a hint. */
    boolean closed;

    /** Set once the program has another rank's memory in hand, which must stay valid until it closes the exposure. */
    @Nullable
    ExposedMemory keptHandle;

    ExposureState(EngineChannel parent, MemorySegment memory, boolean dynamic) {
        engine = parent.engine;
        rank = parent.rank();
        space = new Space(engine, memory, dynamic, rank);
        channel = parent.duplicate().dependOn(parent);
        id = channel.context.id;
        updater = engine.exposures.updater();
        targets = new Targets(this);
        abandonment = new Abandonment(channel, () -> {
            withdraw();
            channel.close();
        });
    }

    void checkOpen() {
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
        if (!closed && !engine.isClosed()) {
            engine.handOver(() -> {
                if (targets.haveAccesses()) {
                    channel.newTask(this::beginIfQuiet).start();
                } else {
                    abandonment.begin();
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
        closed = true;
        keptHandle = null;
        abandonment.end();
        for (Target target : targets.all) {
            target.end(closedError());
            target.advanceNow();
        }
        space.close();
        engine.exposures.forgetIfUnused(this);
    }
}
