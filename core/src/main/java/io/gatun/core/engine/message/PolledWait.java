package io.gatun.core.engine.message;

import io.gatun.core.GatunException;
import io.gatun.core.engine.progress.Operation;
import io.gatun.core.engine.progress.Progress;
import org.jspecify.annotations.Nullable;

/** A wait that nothing in the engine ends: its own thread looks between polls. */
public abstract class PolledWait extends Operation {
    public PolledWait(Progress progress) {
        super(progress);
    }

    /** Returns whether the wait is over, and throws if it never can be. Owner only. */
    protected abstract boolean look();

    /** The channel of which any rank could end the wait, if it is that kind of wait. */
    protected abstract @Nullable Endpoint anyRankOf();

    @Override
    public final void begin() {}

    @Override
    public final boolean drive() {
        try {
            if (!hasEnded() && look()) {
                end();
            }
        } catch (GatunException hopeless) {
            fail(hopeless);
        }
        return hasEnded();
    }

    @Override
    public final boolean isDrivenByWaiter() {
        return true;
    }

    @Override
    public final void stalled(long waitedNanos) {
        Endpoint channel = anyRankOf();
        GatunException hopeless = channel == null ? null : channel.watchAnySource();
        if (hopeless != null) {
            fail(hopeless);
        }
    }

    @Override
    public final void abandon(GatunException reason) {
        fail(reason);
    }
}
