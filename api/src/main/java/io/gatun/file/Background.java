package io.gatun.file;

import io.gatun.core.Channel;
import io.gatun.core.Confinement;
import io.gatun.core.Request;
import io.gatun.core.Status;
import io.gatun.core.data.Datatype;
import io.gatun.core.engine.Inspector;
import io.gatun.core.support.LibraryThread;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Carries out non-blocking accesses in order on a thread of its own, since system calls must not hold up the engine. The
 * end of each is a message from this rank to itself, so that a wait for it drives the engine like any other. Any thread
 * may call.
 */
final class Background implements AutoCloseable {

    private static final long IDLE_SECONDS = 5;

    private final Channel channel;
    private final int tag;
    private @Nullable ThreadPoolExecutor worker;
    private CompletableFuture<?> last = CompletableFuture.completedFuture(null);

    /** Nothing else may use this tag on the channel. */
    Background(Channel channel, int tag) {
        this.channel = channel;
        this.tag = tag;
    }

    synchronized Request start(Access access, ToLongFunction<Access> work) {
        if (worker == null) {
            worker = new ThreadPoolExecutor(
                    0,
                    1,
                    IDLE_SECONDS,
                    TimeUnit.SECONDS,
                    new LinkedBlockingQueue<>(),
                    task -> new LibraryThread("gatun-file", task));
        }
        Pending pending = new Pending(access);
        last = CompletableFuture.runAsync(Inspector.of(channel).errand(() -> pending.run(work)), worker);
        return pending;
    }

    /** Waits until all that was started has ended. Failures stay with their requests. */
    void drain() {
        CompletableFuture<?> newest;
        synchronized (this) {
            newest = last;
        }
        newest.exceptionally(_ -> null).join();
    }

    @Override
    public synchronized void close() {
        if (worker != null) {
            worker.shutdown();
        }
    }

    private final class Pending implements Request {
        private final Request ended;
        private final Access access;

        /** The access as its caller made it, while data that were read into a copy still have to go there. */
        private @Nullable Access home;

        private volatile long bytes;
        private volatile @Nullable Throwable failure;

        Pending(Access asked) {
            if (Confinement.isConfined(asked.data())) {
                access = asked.through(channel.allocate(asked.bytes()));
                if (asked.writing()) {
                    asked.exchange(0, access.data(), asked.bytes());
                } else {
                    home = asked;
                }
            } else {
                access = asked;
            }
            ended = channel.startReceive(MemorySegment.NULL, 0, 0, Datatype.BYTE, channel.rank(), tag);
        }

        void run(ToLongFunction<Access> work) {
            try {
                bytes = work.applyAsLong(access);
            } catch (RuntimeException | Error e) {
                failure = e;
            }
            channel.send(MemorySegment.NULL, 0, 0, Datatype.BYTE, channel.rank(), tag);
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
                Access.requireReachable(home.data());
                home.exchange(0, access.data(), bytes);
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
