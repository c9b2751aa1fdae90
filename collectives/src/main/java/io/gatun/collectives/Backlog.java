package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.Steps;
import io.gatun.core.Task;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Collectives that were started before their turn. The engine advances every running task at every poll, so one task
 * stands for them all, and starts each one's own when its turn has come. It ends when none is left.
 */
final class Backlog implements Steps {
    /** One start of a collective. */
    final class Entry {
        private final long ticket;
        private final Task task;
        private final AtomicBoolean claimed = new AtomicBoolean();
        private volatile boolean started;

        private Entry(long ticket, Task task) {
            this.ticket = ticket;
            this.task = task;
        }

        private void start() {
            if (claimed.compareAndSet(false, true)) {
                try {
                    task.start();
                } finally {
                    started = true;
                }
            }
        }

        /** Whether the collective's own task has been started, and so can say how it goes. */
        boolean isStarted() {
            if (!started && hasFailed()) {
                start(); // It fails for the same reason.
            }
            return started;
        }

        /** Starts the task ahead of its turn, so that a thread can wait for it. */
        void startNow() {
            start();
            if (!started) {
                channel.awaitUntil(() -> started);
            }
        }

        void makeProgress() {
            try {
                boolean _ = own.test();
            } catch (GatunException reportedByEachCollective) {
                start();
            }
        }
    }

    private final Sequencer sequencer;
    private final Channel channel;
    private final Task own;

    // The backlog's monitor guards these. It is never held in a call of the engine.
    private final Queue<Entry> waiting = new ArrayDeque<>();
    private boolean drained;

    Backlog(Sequencer sequencer) {
        this.sequencer = sequencer;
        channel = sequencer.channel;
        own = channel.newTask(this);
    }

    /** Adds the first collective, and begins. */
    Entry begin(long ticket, Task task) {
        Entry first = new Entry(ticket, task);
        synchronized (this) {
            waiting.add(first);
        }
        own.start();
        return first;
    }

    /** Adds a later one, or returns null if the backlog has ended. */
    @Nullable
    Entry offer(long ticket, Task task) {
        if (hasFailed()) {
            return null;
        }
        Entry entry = new Entry(ticket, task);
        synchronized (this) {
            return !drained && waiting.add(entry) ? entry : null;
        }
    }

    private boolean hasFailed() {
        try {
            boolean _ = own.isDone();
            return false;
        } catch (GatunException reportedByEachCollective) {
            synchronized (this) {
                waiting.clear();
            }
            return true;
        }
    }

    @Override
    public boolean advance() {
        while (true) {
            Entry next;
            synchronized (this) {
                next = waiting.peek();
                drained = next == null;
                if (next == null || !sequencer.hasTurnCome(next.ticket)) {
                    return drained;
                }
                waiting.remove();
            }
            next.start();
        }
    }
}
