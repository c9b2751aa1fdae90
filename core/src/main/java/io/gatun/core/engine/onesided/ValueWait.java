package io.gatun.core.engine.onesided;

import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.progress.Condition;
import io.gatun.core.engine.progress.Stall;
import io.gatun.core.engine.progress.WaitSpan;
import io.gatun.core.reduce.Update;
import io.gatun.core.watch.CallSite;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongPredicate;

/** A wait for a long in any rank's exposed memory. Nobody tells of a change there, so it reads ever less often. */
final class ValueWait extends Condition {
    private static final long WITHOUT_PAUSE_NANOS = 200_000;
    private static final long SHORT_PAUSE_NANOS = 4_000_000;

    /** From here on pauses grow long, so that a survey of the job seldom meets a read on its way. */
    private static final long LONG_WAIT_NANOS = 1_000_000_000;

    private final ExposedMemory exposure;
    private final int of;
    private final LongPredicate wanted;

    ValueWait(ExposedMemory exposure, int of, LongPredicate wanted) {
        super(exposure.progress, () -> false);
        this.exposure = exposure;
        this.of = of;
        this.wanted = wanted;
    }

    /** Returns the first value that passes the test. */
    long await(long at) {
        return progress.recorder == null ? poll(at) : WaitSpan.around(this, () -> poll(at));
    }

    private long poll(long at) {
        long start = progress.nanoTime();
        long lastLook = 0;
        boolean interrupted = false;
        try (Stall stall = new Stall(this)) {
            while (true) {
                test();
                long waited = progress.nanoTime() - start;
                if (waited > WITHOUT_PAUSE_NANOS) {
                    interrupted |= Thread.interrupted();
                    long longest = waited < LONG_WAIT_NANOS ? SHORT_PAUSE_NANOS : Stall.PERIOD_NANOS;
                    LockSupport.parkNanos(Math.min(waited / 16, longest));
                }
                stall.polling = true;
                long value = waited < LONG_WAIT_NANOS ? read(at) : readUncounted(at);
                if (wanted.test(value)) {
                    return value;
                }
                if (waited - lastLook >= Stall.PERIOD_NANOS) {
                    lastLook = waited;
                    stall.look(waited);
                }
                stall.polling = false;
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private long read(long at) {
        return exposure.getAndUpdate(of, at, Update.NONE, 0);
    }

    /** A question and its answer are no progress. Each of the two frames is counted at both of its ends. */
    private long readUncounted(long at) {
        Peer owner = progress.callOwned(() -> exposure.channel.local.peer(of));
        long before = progress.callOwned(owner::frames);
        long value = read(at);
        progress.runOwned(() -> {
            if (owner.frames() - before == (owner.id.equals(exposure.channel.messaging.self) ? 4 : 2)) {
                progress.moves -= 4;
            }
        });
        return value;
    }

    @Override
    public String awaited() {
        return "a change at " + exposure.channel.local.describe(of);
    }

    @Override
    public boolean asksProgram() {
        return !CallSite.isLibrary(wanted);
    }

    @Override
    public String toString() {
        return "wait for a value at rank " + of;
    }
}
