package io.gatun.core.engine.progress;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Lets the engine's owner run. A virtual thread that yields stays in its carrier's own queue, which is served first, so
 * a few of them would for ever keep out an owner that has lost its carrier at a monitor. They must sleep now and then.
 */
final class Backoff {
    private static final int YIELDS_PER_SLEEP = 32;
    private static final long SLEEP_NANOS = 20_000;

    private Backoff() {}

    static void yieldToOwner() {
        Thread thread = Thread.currentThread();
        if (!thread.isVirtual() || ThreadLocalRandom.current().nextInt(YIELDS_PER_SLEEP) != 0) {
            Thread.yield();
            return;
        }
        boolean interrupted = Thread.interrupted();
        LockSupport.parkNanos(SLEEP_NANOS);
        if (interrupted) {
            thread.interrupt();
        }
    }
}
