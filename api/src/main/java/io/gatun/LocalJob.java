package io.gatun;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Settings;
import io.gatun.core.bootstrap.Bootstrap;
import io.gatun.core.support.Daemons;
import io.gatun.core.support.Secrets;
import io.gatun.core.watch.DeadlockWatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A job whose ranks are threads of this JVM. The first failure stops them all. */
final class LocalJob {
    /** A place in a local job, which watches its ranks itself. */
    interface Seat extends Bootstrap {}

    private static final int MOST_RANKS = 4096;

    private final long jobId = Secrets.newJobId();
    private final byte[] secret = Secrets.newBytes(32);
    private final String[] texts;
    private final Phaser meeting;
    private final Map<Integer, Gatun> members = new ConcurrentHashMap<>();
    private final List<Thread> threads = new ArrayList<>();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    LocalJob(int ranks) {
        if (ranks < 1 || ranks > MOST_RANKS) {
            throw new GatunException(Kind.ARGUMENT, "a local job has 1 to " + MOST_RANKS + " ranks, not " + ranks);
        }
        texts = new String[ranks];
        meeting = new Phaser(ranks);
    }

    void run(Settings settings, Gatun.RankBody body) {
        for (int rank = 0; rank < texts.length; rank++) {
            Bootstrap bootstrap = bootstrap(rank);
            threads.add(Thread.ofPlatform()
                    .name("gatun-rank-" + rank)
                    .daemon()
                    .unstarted(() -> runRank(bootstrap, settings, body)));
        }
        threads.forEach(Thread::start);
        awaitRanks();
        switch (failure.get()) {
            case null -> {}
            case RuntimeException unchecked -> throw unchecked;
            case Error error -> throw error;
            case Throwable checked -> throw new GatunException(Kind.PEER, "a rank threw " + checked, checked);
        }
    }

    private void awaitRanks() {
        LocalWatch watch = new LocalWatch(texts.length, members::get);
        Thread watcher = null;
        try {
            for (Thread thread : threads) {
                while (!thread.join(DeadlockWatch.PERIOD)) {
                    watcher = watcher != null
                            ? watcher
                            : Daemons.keep("gatun-watch", () -> watch.watch(this::fail), this::fail);
                }
            }
        } catch (InterruptedException e) {
            fail(new GatunException(Kind.INTERRUPTED, "interrupted while the local job ran:" + watch.view(), e));
            Thread.currentThread().interrupt();
        } finally {
            if (watcher != null) {
                watcher.interrupt();
                Daemons.awaitEnd(watcher);
            }
        }
    }

    private void runRank(Bootstrap bootstrap, Settings settings, Gatun.RankBody body) {
        try {
            Gatun member = new Gatun(bootstrap, settings);
            members.put(bootstrap.rank(), member);
            if (failure.get() == null) {
                body.run(member.world());
            }
            member.close();
        } catch (Exception | Error e) {
            fail(e);
        }
    }

    private void fail(Throwable cause) {
        if (failure.compareAndSet(null, cause)) {
            meeting.forceTermination();
            members.values().forEach(Gatun::stop);
            threads.forEach(Thread::interrupt);
        }
    }

    Bootstrap bootstrap(int rank) {
        return new Seat() {
            @Override
            public int rank() {
                return rank;
            }

            @Override
            public int size() {
                return texts.length;
            }

            @Override
            public long jobId() {
                return jobId;
            }

            @Override
            public byte[] secret() {
                return secret.clone();
            }

            @Override
            public List<String> allGather(String mine) {
                texts[rank] = mine;
                meet();
                List<String> all = List.of(texts);
                meet();
                return all;
            }

            @Override
            public void abort(int status, String reason) {
                fail(new GatunException(Kind.PEER, "rank " + rank + " aborted with status " + status + ": " + reason));
            }

            @Override
            public void close() {}
        };
    }

    private void meet() {
        if (meeting.arriveAndAwaitAdvance() < 0) {
            throw new GatunException(Kind.STARTUP, "another rank failed to start");
        }
    }
}
