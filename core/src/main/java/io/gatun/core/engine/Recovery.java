package io.gatun.core.engine;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.Verdict;
import java.util.stream.Collectors;

/** What a channel's callers do once it is revoked, or some of its ranks have died. Any thread. */
final class Recovery {
    private Recovery() {}

    static Group failed(EngineChannel channel) {
        return channel.engine.callOwned(() -> everyone(channel).dead());
    }

    static Group acknowledge(EngineChannel channel) {
        return channel.engine.callOwned(() -> {
            channel.throwIfClosed();
            Group dead = everyone(channel).dead();
            channel.context.acknowledged =
                    dead.members().stream().map(channel.engine.peers::get).collect(Collectors.toSet());
            return dead;
        });
    }

    static Verdict agree(EngineChannel channel, long flags) {
        return agree(channel, nextKey(channel), flags);
    }

    static Channel shrink(EngineChannel channel) {
        long key = nextKey(channel);
        Group failed = agree(channel, key, 0).failed();
        Group remote = channel.remoteGroup().difference(failed);
        if (remote.size() == 0) {
            throw new GatunException(Kind.PEER, "no rank of the other group is left: " + failed + " have gone");
        }
        return channel.open(ContextIds.survivorsOf(key), channel.group().difference(failed), remote);
    }

    /** Only agreements are counted: after a failure, ranks differ in how many other calls they have made. */
    private static long nextKey(EngineChannel channel) {
        long count = channel.engine.callOwned(() -> channel.context.agreements++);
        return ContextIds.agreement(channel.context.id, count);
    }

    private static Verdict agree(EngineChannel channel, long key, long flags) {
        Engine engine = channel.engine;
        engine.waiter.refuseInsideSteps();
        Ballot ballot = engine.callOwned(() -> {
            channel.throwIfClosed();
            engine.contexts.throwIfAllFailed();
            Ballot joined = engine.ballots().get(key);
            joined.join(everyone(channel), flags);
            return joined;
        });
        return ballot.awaitVerdict();
    }

    /** The ranks of both groups, in an order that all agree on. */
    private static Members everyone(EngineChannel channel) {
        Group local = channel.group();
        Group remote = channel.remoteGroup();
        return local.equals(remote) ? channel.local : new Members(channel.engine, local.unionInAgreedOrder(remote));
    }
}
