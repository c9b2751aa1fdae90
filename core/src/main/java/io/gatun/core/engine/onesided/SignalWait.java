package io.gatun.core.engine.onesided;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Datatype;
import io.gatun.core.engine.message.Endpoint;
import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.message.PolledWait;
import io.gatun.core.engine.util.Failures;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** A wait for a long in this rank's exposed memory to reach a value. Reusable. */
final class SignalWait extends PolledWait {
    private final ExposedMemory exposure;
    private int from;
    private long at;
    private long value;

    SignalWait(ExposedMemory exposure) {
        super(exposure.progress);
        this.exposure = exposure;
    }

    /** Owner only. */
    static boolean reached(ExposedMemory exposure, int from, long at, long value) {
        assert exposure.progress.isOwner();
        exposure.channel.checkPattern(from, 0);
        exposure.state.exposures.orderDirect(false);
        ExposedRegion.Part part = exposure.region.find(at, Datatype.BYTE, Long.BYTES);
        if (part != null && !part.memory().scope().isAlive()) {
            throw AccessFrames.explain(AccessFrames.ARENA_CLOSED, exposure.channel.local.peer(exposure.state.rank));
        }
        if (part != null && part.memory().get(ValueLayout.JAVA_LONG_UNALIGNED, at - part.start()) >= value) {
            VarHandle.acquireFence();
            return true;
        }
        exposure.state.checkOpen();
        if (part == null) {
            throw new GatunException(Kind.RANGE, "this rank has exposed no long at offset " + at);
        }
        if (from >= 0) {
            // The engine learns of absence only between looks, so the value that was read is the writer's last word.
            Peer writer = exposure.channel.local.peer(from);
            writer.watch();
            if (writer.absence != null) {
                throw Failures.here(writer.absence);
            }
        }
        return from == Channel.NO_RANK;
    }

    void await(int from, long at, long value) {
        this.from = from;
        this.at = at;
        this.value = value;
        activate();
        await();
    }

    @Override
    public boolean look() {
        return reached(exposure, from, at, value);
    }

    @Override
    @Nullable
    public Endpoint anyRankOf() {
        return from == Channel.ANY_SOURCE ? exposure.channel : null;
    }

    @Override
    public String awaited() {
        return "the signal at offset " + at + " to reach " + value;
    }

    @Override
    public String toString() {
        return "wait for " + awaited();
    }
}
