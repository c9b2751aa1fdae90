package io.gatun.collectives;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;

/** Stamps each call with what all ranks must agree on. */
final class Signatures {
    private final Channels channels;
    private final Team team;
    private int stamp;

    Signatures(Channels channels, Team team) {
        this.channels = channels;
        this.team = team;
    }

    void enter(Call call, int variant) {
        stamp = (31 * stamp + call.kind.index + variant + (team.hasRemote() ? 0 : call.root)) & Integer.MAX_VALUE;
    }

    int stamp() {
        return stamp;
    }

    String describeCurrent() {
        return "a collective of rank " + channels.main.rank();
    }

    void disagree(int peer, int theirStamp, long sent, long expected) {
        if (theirStamp == stamp) {
            throw wrongLength(peer, sent, expected);
        }
    }

    GatunException wrongLength(int peer, long sent, long expected) {
        return new GatunException(Kind.MISMATCH, "rank " + peer + " sent " + sent + " bytes, not " + expected);
    }
}
