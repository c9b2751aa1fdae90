package io.gatun.core.engine.onesided;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.gatun.core.GatunException;
import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.progress.Progress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The ranks that this one has accessed through an exposure, and its waits for them. Others cost nothing. */
final class Targets {
    /** With so many accesses to one rank unfinished, the caller waits for half of them. */
    private static final long MOST_UNFINISHED = 128;

    /** Owner only. */
    final List<Target> all = new ArrayList<>();

    private final Progress progress;
    private final ExposureState exposure;
    private final Int2ObjectHashMap<Target> byRank = new Int2ObjectHashMap<>();
    private final ArrayDeque<Flush> spareFlushes = new ArrayDeque<>(1);
    private @Nullable Target recent;

    Targets(ExposureState exposure) {
        this.exposure = exposure;

        progress = exposure.progress;
    }

    /** Owner only. */
    Target get(int rank) {
        assert progress.isOwner();
        Target target = recent;
        return target != null && target.rank == rank ? target : lookUp(rank);
    }

    /** Whether a flush is known to have nothing to do. Any thread. */
    boolean isSettled(int rank) {
        Target target = recent;
        return target != null && target.rank == rank && target.settled;
    }

    private Target lookUp(int rank) {
        exposure.channel.checkRank(rank);
        Target target = byRank.get(rank);
        if (target == null) {
            target = new Target(exposure, rank);
            target.peer.watch();
            byRank.put(rank, target);
            all.add(target);
        }
        recent = target;
        return target;
    }

    /** Whether an access is under way. Owner only. */
    boolean haveAccesses() {
        assert progress.isOwner();
        return all.stream().anyMatch(target -> !target.queued.isEmpty() || !target.flying.isEmpty());
    }

    /** Owner only. */
    @Nullable
    Target of(Peer peer) {
        assert progress.isOwner();
        return recent != null && recent.peer.index == peer.index
                ? recent
                : byRank.get(exposure.channel.local.rankOf(peer));
    }

    /** Returns what the caller has to wait for, if anything. With {@code wait} given, that is the access. Owner only. */
    @Nullable
    Flush submit(Target target, RmaAccess access, @Nullable Flush wait, boolean urgent) {
        assert progress.isOwner();
        if (target.tryNow(access)) {
            access.release();
            return wait;
        }
        boolean mayWait = !progress.lock.isNested();
        // Waiting for the description lets even the first call throw if it is out of range.
        boolean stays = access.detachFromCaller(mayWait) || target.description == null || wait != null;
        target.enqueue(mayWait && !stays && !access.hasResult() && !urgent);
        long upTo = stays ? target.started : target.started - MOST_UNFINISHED / 2;
        if (wait == null && (!mayWait || (!stays && target.started - target.finished() < MOST_UNFINISHED))) {
            return null;
        }
        return (wait != null ? wait : newFlush()).start(target, upTo);
    }

    /** Owner only. */
    Flush newFlush() {
        assert progress.isOwner();
        return spareFlushes.isEmpty() ? new Flush(progress) : spareFlushes.pop();
    }

    /** Returns the flush's word. */
    long awaitAndRecycle(@Nullable Flush flush) {
        if (flush == null) {
            return 0;
        }
        if (!flush.hasEnded()) {
            progress.waiter.await(flush, false);
        }
        flush.conclude();
        long word = flush.word().get(JAVA_LONG_UNALIGNED, 0);
        progress.enter();
        spareFlushes.push(flush);
        progress.exit();
        return word;
    }

    /** Owner only. */
    @Nullable
    Flush beginFlush(Target target, boolean remote) {
        assert progress.isOwner();
        if (target.isQuiet()) {
            if (!target.settled) {
                target.settled = true;
            }
            return null;
        }
        if (remote) {
            target.enqueueFlush();
        }
        return newFlush().start(target, target.started);
    }

    /** Waits for every target, even if some fail, and then throws the first failure. */
    void flushEach(boolean remote) {
        Flush pending = null;
        progress.enter();
        try {
            for (int i = 0; i < all.size(); i++) {
                Flush flush = beginFlush(all.get(i), remote);
                if (flush != null) {
                    flush.another = pending;
                    pending = flush;
                }
            }
        } finally {
            progress.exit();
        }
        GatunException first = null;
        while (pending != null) {
            Flush flush = pending;
            pending = flush.another;
            try {
                awaitAndRecycle(flush);
            } catch (GatunException e) {
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }
}
