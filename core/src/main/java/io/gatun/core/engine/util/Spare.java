package io.gatun.core.engine.util;

import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Keeps one object for reuse by any thread. An AtomicReference would do, but its handle is slow in a fresh JVM. */
public final class Spare<T> {
    private static final int EMPTY = 0;
    private static final int BUSY = 1;
    private static final int FULL = 2;

    private final AtomicInteger state = new AtomicInteger();
    private @Nullable T kept;

    public @Nullable T take() {
        if (!state.compareAndSet(FULL, BUSY)) {
            return null;
        }
        T taken = kept;
        state.lazySet(EMPTY);
        return taken;
    }

    public void give(T spare) {
        if (state.compareAndSet(EMPTY, BUSY)) {
            kept = spare;
            state.lazySet(FULL);
        }
    }
}
