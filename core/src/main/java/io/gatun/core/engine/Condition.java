package io.gatun.core.engine;

import io.gatun.core.GatunException;
import java.util.function.BooleanSupplier;

/** A wait for a condition that its own thread checks between polls. */
class Condition extends Operation {
    final BooleanSupplier condition;

    Condition(Engine engine, BooleanSupplier condition) {
        super(engine);
        this.condition = condition;
        activate();
    }

    @Override
    void begin() {}

    @Override
    boolean drive() {
        engine.callbacks++;
        try {
            if (!hasEnded() && condition.getAsBoolean()) {
                end();
            }
        } finally {
            engine.callbacks--;
        }
        return hasEnded();
    }

    @Override
    boolean isDrivenByWaiter() {
        return true;
    }

    @Override
    void abandon(GatunException reason) {
        fail(reason);
    }

    @Override
    public String toString() {
        return "a wait";
    }
}
