package io.gatun.core.engine;

import io.gatun.core.GatunException;
import org.jspecify.annotations.Nullable;

/** A wait that nothing in the engine ends: its own thread looks between polls. */
abstract class PolledWait extends Operation {
    PolledWait(Engine engine) {
        super(engine);
    }

    /** Returns whether the wait is over, and throws if it never can be. Owner only. */
    abstract boolean look();

    /** The channel of which any rank could end the wait, if it is that kind of wait. */
    abstract @Nullable EngineChannel anyRankOf();

    @Override
    final void begin() {}

    @Override
    final boolean drive() {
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
    final boolean isDrivenByWaiter() {
        return true;
    }

    @Override
    final void stalled(long waitedNanos) {
        EngineChannel channel = anyRankOf();
        GatunException hopeless = channel == null ? null : channel.watchAnySource();
        if (hopeless != null) {
            fail(hopeless);
        }
    }

    @Override
    final void abandon(GatunException reason) {
        fail(reason);
    }
}
