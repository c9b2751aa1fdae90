package io.gatun;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Settings;
import io.gatun.core.bootstrap.Bootstrap;
import io.gatun.core.control.JobIdentity;
import io.gatun.core.support.Daemons;
import io.gatun.core.watch.DeadlockWatch;
import io.gatun.internal.monitor.LocalSurvey;
import io.gatun.internal.monitor.RankMonitor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A job whose ranks are threads of this JVM. The first failure stops them all. */
final class LocalJob {

    private static final int MOST_RANKS = 4096;

    private final JobIdentity identity;
    private final String[] texts;
    private final Phaser barrier;
    private final Map<Integer, Gatun> members = new ConcurrentHashMap<>();
    private final List<Thread> threads = new ArrayList<>();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    LocalJob(int ranks) {
        if (ranks < 1 || ranks > MOST_RANKS) {
            throw new GatunException(Kind.ARGUMENT, "a local job has 1 to " + MOST_RANKS + " ranks, not " + ranks);
        }
        identity = JobIdentity.create(ranks);
        texts = new String[ranks];
        barrier = new Phaser(ranks);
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
        LocalSurvey watch = new LocalSurvey(texts.length, this::monitorOf);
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
            barrier.forceTermination();
            members.values().forEach(Gatun::stop);
            threads.forEach(Thread::interrupt);
        }
    }

    private @Nullable RankMonitor monitorOf(int rank) {
        Gatun member = members.get(rank);
        return member == null ? null : member.monitor;
    }

    Bootstrap bootstrap(int rank) {
        return new Member(rank);
    }

    /** A place in a local job, which watches its ranks itself. */
    final class Member extends Bootstrap {
        Member(int rank) {
            super(rank, identity);
        }

        @Override
        public List<String> allGather(String mine) {
            texts[rank()] = mine;
            awaitBarrier();
            List<String> all = List.of(texts);
            awaitBarrier();
            return all;
        }

        @Override
        public void abort(int status, String reason, @Nullable Throwable cause) {
            fail(new GatunException(Kind.PEER, "rank " + rank() + " aborted with status " + status + ": " + reason));
        }
    }

    private void awaitBarrier() {
        if (barrier.arriveAndAwaitAdvance() < 0) {
            throw new GatunException(Kind.STARTUP, "another rank failed to start");
        }
    }
}
