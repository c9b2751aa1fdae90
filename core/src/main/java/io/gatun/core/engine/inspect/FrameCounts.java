package io.gatun.core.engine.inspect;

import io.gatun.core.ProcessId;
import io.gatun.core.engine.message.Connection;
import io.gatun.core.engine.message.Messaging;
import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.wire.ContextIds;
import java.util.HashMap;
import java.util.Map;

/** Sums up the frames that a rank's links have carried, for {@link io.gatun.core.watch.RankView.Counts}. Owner only. */
final class FrameCounts {
    private static final class Tally {
        long sent;
        long received;
    }

    private static final Tally NOTHING = new Tally();

    private final Messaging messaging;

    /** The frames of the surveys themselves. */
    private final Map<ProcessId, Tally> ignored = new HashMap<>();

    FrameCounts(Messaging messaging) {
        this.messaging = messaging;
    }

    void ignore(ProcessId peer, int sent, int received) {
        assert messaging.progress.isOwner();
        Tally tally = ignored.computeIfAbsent(peer, _ -> new Tally());
        tally.sent += sent;
        tally.received += received;
    }

    long activity() {
        assert messaging.progress.isOwner();
        long sum = messaging.progress.moves;
        for (Peer peer : messaging.peers.all()) {
            Tally own = ignored.getOrDefault(peer.id, NOTHING);
            sum += peer.frames() - own.sent - own.received;
        }
        return sum;
    }

    /**
     * Each direction of each pair has a weight of its own, so that one sum over the job checks them all. The 1 makes a
     * link count whose other end has gone unnoticed.
     */
    long balance() {
        int self = messaging.self.rank();
        long sum = 0;
        for (Peer peer : messaging.peers.all()) {
            if (peer.isLinked() && peer.id.job() == messaging.self.job()) {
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
