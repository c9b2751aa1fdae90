package io.gatun.core.engine;

import io.gatun.core.GatunException;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;

/** An engine's agreements by key. One comes to be with its call, or with a frame that is ahead of it. Owner only. */
final class Ballots {
    private final Engine engine;
    private final Long2ObjectHashMap<Ballot> byKey = new Long2ObjectHashMap<>();

    Ballots(Engine engine) {
        this.engine = engine;
    }

    Ballot get(long key) {
        return byKey.computeIfAbsent(key, (long _) -> new Ballot(engine, key));
    }

    void onFrame(Peer from, int verb, int rank, long key, long flags) {
        BadFrameException.require(verb >= 0 && verb <= Ballot.NO_QUORUM, "an agreement has no such step");
        Ballot ballot = verb == Ballot.VOTE ? get(key) : byKey.get(key);
        if (ballot != null) {
            ballot.onFrame(from, verb, rank, flags);
        }
    }

    void forget(long key) {
        byKey.remove(key);
    }

    void advanceAll() {
        List.copyOf(byKey.values()).forEach(Ballot::advance);
    }

    void failAll(GatunException reason) {
        List.copyOf(byKey.values()).forEach(ballot -> ballot.abandon(reason));
    }
}
