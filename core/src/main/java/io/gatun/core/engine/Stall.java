package io.gatun.core.engine;

import io.gatun.core.trace.Recorder;
import java.util.concurrent.TimeUnit;

/** A thread's wait that has lasted a while, as the {@link Inspector} sees it. The engine's lock guards it. */
final class Stall implements AutoCloseable {
    static final long PERIOD_NANOS = 250_000_000;

    /** By then a wait for any rank has found out whether there is one left. */
    private static final long SETTLED_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** By then a collective has twice compared its call with those of other ranks, which explains more. */
    private static final long TASK_SETTLED_NANOS = TimeUnit.MILLISECONDS.toNanos(2750);

    final Thread thread = Thread.currentThread();
    final Operation operation;
    long looks;
    long waitedNanos;

    /** Whether the thread is asking another rank for what it waits for. */
    volatile boolean polling;

    Stall(Operation operation) {
        this.operation = operation;
        operation.engine.inspector.stalls.add(this);
    }

    /** Does all that this rank can do by itself. The waiting thread calls it once a period. */
    void look(long waited) {
        Engine engine = operation.engine;
        engine.enter();
        try {
            if (looks++ == 0) {
                engine.moves++;
            }
            waitedNanos = waited;
            engine.poll();
            if (!operation.drive()) {
                operation.stalled(waited);
            }
        } finally {
            engine.exit();
        }
        Recorder recorder = engine.recorder;
        if (recorder != null && !operation.hasEnded()) {
            recorder.stall(operation.toString(), waited);
        }
    }

    /** Whether time alone will change nothing any more. */
    boolean isSettled(boolean tasksRun) {
        return !operation.hasEnded() && !polling && waitedNanos >= (tasksRun ? TASK_SETTLED_NANOS : SETTLED_NANOS);
    }

    @Override
    public void close() {
        operation.engine.inspector.stalls.remove(this);
    }
}
