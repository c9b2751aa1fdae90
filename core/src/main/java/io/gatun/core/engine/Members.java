package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.Group;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A group as one engine sees it. Channels of the same group share one. */
final class Members {
    /** How many living ranks a wait for any rank watches, so that a large job does not connect all with all. */
    private static final int MOST_WATCHED = 64;

    final Group group;

    /** This process's rank, or {@link Group#ABSENT}. */
    final int ownRank;

    private final Engine engine;
    private final @Nullable Peer[] peers;
    private int changesSeen;
    private @Nullable GatunException death;
    private volatile int @Nullable [] nodes;

    Members(Engine engine, Group group) {
        this.engine = engine;
        this.group = group;
        ownRank = group.rankOf(engine.self());
        peers = new Peer[group.size()];
    }

    int size() {
        return peers.length;
    }

    /** Owner only. */
    Peer peer(int rank) {
        Peer peer = peers[rank];
        if (peer == null) {
            peer = engine.peers.get(group.member(rank));
            peers[rank] = peer;
        }
        return peer;
    }

    int rankOf(Peer peer) {
        return group.rankOf(peer.id);
    }

    boolean includes(Peer peer) {
        return rankOf(peer) != Group.ABSENT;
    }

    /** The first death in the group. Owner only. */
    @Nullable
    GatunException death() {
        if (changesSeen != engine.casualties.changes()) {
            changesSeen = engine.casualties.changes();
            death = engine.casualties.firstIn(this, Set.of());
        }
        return death;
    }

    /** Those that are known to have died. Owner only. */
    Group dead() {
        return select(peer -> peer.death != null);
    }

    /** Those that have died, have closed their job or cannot be reached. Owner only. */
    Group missing() {
        return select(Peer::isMissing);
    }

    private Group select(Predicate<Peer> which) {
        return group.include(IntStream.range(0, size())
                .filter(rank -> {
                    Peer peer = engine.peers.find(group.member(rank));
                    return peer != null && which.test(peer);
                })
                .toArray());
    }

    /** Watches the ranks that follow this one, and returns whether all others are known to be absent. Owner only. */
    boolean watchOthers() {
        int absent = 0;
        int others = ownRank == Group.ABSENT ? size() : size() - 1;
        for (int step = 1; step <= others && step - absent <= MOST_WATCHED; step++) {
            Peer peer = peer((ownRank + step) % size());
            peer.watch();
            absent += peer.absence == null ? 0 : 1;
        }
        return absent == others && others > 0;
    }

    /** Numbers nodes in the order of their first ranks. Any thread. */
    int nodeOf(int rank) {
        int[] known = nodes;
        if (known == null) {
            known = new int[size()];
            Map<String, Integer> numbers = new HashMap<>();
            for (int member = 0; member < known.length; member++) {
                Integer number =
                        numbers.putIfAbsent(engine.peers.routes().nodeOf(group.member(member)), numbers.size());
                known[member] = number != null ? number : numbers.size() - 1;
            }
            nodes = known;
        }
        return known[rank];
    }
}
