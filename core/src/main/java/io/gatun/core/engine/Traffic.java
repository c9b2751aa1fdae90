package io.gatun.core.engine;

import io.gatun.core.ProcessId;
import java.util.HashMap;
import java.util.Map;

/** Sums up the frames that a rank's links have carried, for {@link io.gatun.core.watch.RankView.Counts}. Owner only. */
final class Traffic {
    private static final class Tally {
        long sent;
        long received;
    }

    private static final Tally NOTHING = new Tally();

    private final Engine engine;

    /** The frames of the surveys themselves. */
    private final Map<ProcessId, Tally> ignored = new HashMap<>();

    Traffic(Engine engine) {
        this.engine = engine;
    }

    void ignore(ProcessId peer, int sent, int received) {
        Tally tally = ignored.computeIfAbsent(peer, _ -> new Tally());
        tally.sent += sent;
        tally.received += received;
    }

    static long frames(Peer peer) {
        return peer.links.stream()
                .mapToLong(each -> each.link.framesSent() + each.link.framesReceived())
                .sum();
    }

    long activity() {
        long sum = engine.moves;
        for (Peer peer : engine.peers.all()) {
            Tally own = ignored.getOrDefault(peer.id, NOTHING);
            sum += frames(peer) - own.sent - own.received;
        }
        return sum;
    }

    /**
     * Each direction of each pair has a weight of its own, so that one sum over the job checks them all. The 1 makes a
     * link count whose other end has gone unnoticed.
     */
    long balance() {
        int self = engine.self().rank();
        long sum = 0;
        for (Peer peer : engine.peers.all()) {
            if (peer.isLinked() && peer.id.job() == engine.self().job()) {
                Tally own = ignored.getOrDefault(peer.id, NOTHING);
                long sent = 1 - own.sent;
                long received = 1 - own.received;
                for (Connection each : peer.links) {
                    sent += each.link.framesSent();
                    received += each.link.framesReceived();
                }
                sum += sent * weight(self, peer.id.rank()) - received * weight(peer.id.rank(), self);
            }
        }
        return sum;
    }

    private static long weight(int from, int to) {
        return ContextIds.mix(ContextIds.mix(0, from), to) | 1;
    }
}
