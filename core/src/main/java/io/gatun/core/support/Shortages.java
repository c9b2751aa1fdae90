package io.gatun.core.support;

import io.gatun.bindings.linux.ErrnoException;
import java.util.concurrent.locks.LockSupport;

/** Waits out a lack of memory or descriptors, which the program may cause and end at any time. Allocates nothing. */
public final class Shortages {
    private static final long PAUSE_NANOS = 50_000_000;
    private static final int MOST_CAUSES = 16;

    static {
        // The first use of a class takes memory, so it must not come when there is none.
        boolean _ = is(new Error());
        boolean _ = pause(0);
    }

    private Shortages() {}

    /** Whether a failure, or what caused it, is one that may pass. */
    public static boolean is(Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MOST_CAUSES; depth++, cause = cause.getCause()) {
            if (cause instanceof OutOfMemoryError) {
                return true;
            }
            if (cause instanceof ErrnoException failed) {
                return failed.isShortage();
            }
        }
        return false;
    }

    /**
     * Runs a task, and again from its start whenever a shortage stops it. So it must keep in fields what it has taken and
     * not yet dealt with. An interrupt gives it up.
     */
    public static void outlast(Runnable task) {
        do {
            try {
                task.run();
                return;
            } catch (Throwable failure) {
                if (!is(failure)) {
                    throw failure;
                }
            }
        } while (pause(PAUSE_NANOS));
    }

    private static boolean pause(long nanos) {
        LockSupport.parkNanos(nanos);
        return !Thread.currentThread().isInterrupted();
    }
}
