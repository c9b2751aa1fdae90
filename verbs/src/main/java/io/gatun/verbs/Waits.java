package io.gatun.verbs;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gatun.bindings.linux.Poll;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Waiting with a deadline, which an interrupt ends. */
final class Waits {
    /** A native sleep sees no interrupt and no close, nor an event that another thread took off the descriptor. */
    private static final long LONGEST_SLEEP_MILLIS = 20;

    private Waits() {}

    /** Repeats an attempt whenever the descriptor is readable. Returns its first result, or null after the timeout. */
    static <T> @Nullable T onDescriptor(int descriptor, Duration timeout, Supplier<@Nullable T> attempt) {
        long start = System.nanoTime();
        Poll poll = new Poll(descriptor);
        while (true) {
            T result = attempt.get();
            long left = nanosLeft(start, timeout);
            if (result != null || left <= 0) {
                return result;
            }
            checkInterrupt();
            poll.await((int) Math.min(NANOSECONDS.toMillis(left) + 1, LONGEST_SLEEP_MILLIS));
        }
    }

    static long nanosLeft(long start, Duration timeout) {
        return Math.max(0, NANOSECONDS.convert(timeout)) - (System.nanoTime() - start);
    }

    static void checkInterrupt() {
        if (Thread.currentThread().isInterrupted()) {
            throw new GatunException(Kind.INTERRUPTED, "interrupted while waiting for an RDMA event");
        }
    }
}
