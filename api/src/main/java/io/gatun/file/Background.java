package io.gatun.file;

import io.gatun.core.Channel;
import io.gatun.core.Confinement;
import io.gatun.core.GatunException;
import io.gatun.core.Group;
import io.gatun.core.Request;
import io.gatun.core.Status;
import io.gatun.core.data.Datatype;
import io.gatun.core.engine.Engine;
import io.gatun.core.support.Daemons;
import io.gatun.core.support.Shortages;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Carries out non-blocking accesses in order on a thread of its own, since system calls must not hold up the engine. The
 * end of each is a message from this rank to itself, so that a wait for it drives the engine like any other. Any thread
 * may call.
 */
final class Background implements AutoCloseable {

    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Of this rank alone, so that another rank's failure cannot end a request whose access still runs. */
    private final Channel channel;

    private final Runnable loop = this::runAll;

    // Guarded by this. An access stays in the queue until it has ended.
    private final Deque<Pending> queue = new ArrayDeque<>();
    private boolean hasWorker;
    private boolean closed;
    private CompletableFuture<?> last = CompletableFuture.completedFuture(null);

    Background(Channel file) {
        Group self = file.group().include(file.rank());
        channel = file.open(file.newContext(), self, self);
    }

    synchronized Request start(FileTransfer access, ToLongFunction<FileTransfer> work) {
        if (!hasWorker) {
            Daemons.keep("gatun-file", loop);
            hasWorker = true;
        }
        Pending pending = new Pending(access, work);
        queue.add(pending);
        last = pending.over;
        notifyAll();
        return pending;
    }

    private void runAll() {
        while (runNext()) {
            // Each access has its own frame, so that an idle thread holds no buffer and no file.
        }
    }

    private boolean runNext() {
        Pending pending = next();
        if (pending != null) {
            pending.run();
            synchronized (this) {
                queue.removeFirst();
            }
        }
        return pending != null;
    }

    private synchronized @Nullable Pending next() {
        try {
            long deadline = System.nanoTime() + IDLE_NANOS;
            for (long left = IDLE_NANOS; queue.isEmpty() && !closed && left > 0; left = deadline - System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            // An idle thread may end at any time.
        }
        hasWorker = !queue.isEmpty();
        return queue.peekFirst();
    }

    /** Waits until all that was started has ended. Failures stay with their requests. */
    void drain() {
        CompletableFuture<?> newest;
        synchronized (this) {
            newest = last;
        }
        newest.join();
    }

    @Override
    public synchronized void close() {
        closed = true;
        notifyAll();
        channel.close();
    }

    private final class Pending implements Request {
        final CompletableFuture<Boolean> over = new CompletableFuture<>();

        private final Request ended;
        private final Runnable errand;
        private final Runnable announcement = this::announce;
        private boolean begun;
        private final FileTransfer access;

        /** The access as its caller made it, while data that were read into a copy still have to go there. */
        private @Nullable FileTransfer home;

        private volatile long bytes;
        private volatile @Nullable Throwable failure;

        Pending(FileTransfer asked, ToLongFunction<FileTransfer> work) {
            if (Confinement.isConfined(asked.data())) {
                access = asked.through(channel.allocate(asked.bytes()));
                if (asked.writing()) {
                    stage(asked, asked.bytes());
                } else {
                    home = asked;
                }
            } else {
                access = asked;
            }
            ended = channel.startReceive(MemorySegment.NULL, 0, 0, Datatype.BYTE, 0, 0);
            errand = Engine.inspectorOf(channel).errand(() -> {
                try {
                    bytes = work.applyAsLong(access);
                } catch (Throwable e) {
                    failure = e;
                }
                Shortages.outlast(announcement);
            });
        }

        private void stage(FileTransfer asked, long length) {
            try {
                asked.exchange(0, access.data(), length);
            } catch (IllegalStateException e) {
                throw FileTransfer.lostBuffer("a file access", e);
            }
        }

        void run() {
            if (!begun) {
                begun = true;
                errand.run();
            }
            over.complete(true);
        }

        private void announce() {
            try {
                channel.send(MemorySegment.NULL, 0, 0, Datatype.BYTE, 0, 0);
            } catch (GatunException e) {
                if (Shortages.is(e)) {
                    throw e;
                }
                // The job has ended, and the request with it.
            }
        }

        @Override
        public void await() {
            ended.await();
            collect();
        }

        @Override
        public boolean test() {
            return ended.test() && collect();
        }

        @Override
        public boolean isDone() {
            return ended.isDone() && collect();
        }

        private boolean collect() {
            Throwable thrown = failure;
            if (thrown instanceof Error error) {
                throw error;
            } else if (thrown instanceof RuntimeException exception) {
                throw exception;
            }
            if (home != null) {
                FileTransfer.requireReachable(home.data());
                stage(home, bytes);
                home = null;
            }
            return true;
        }

        @Override
        public boolean cancel() {
            return false;
        }

        @Override
        public Status status(Status status) {
            return status.set(Channel.ANY_SOURCE, Channel.ANY_TAG, bytes, false);
        }
    }
}
