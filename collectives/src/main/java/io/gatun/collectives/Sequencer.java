package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import org.jspecify.annotations.Nullable;

/**
 * Runs one communicator's collectives in the order in which they were started, one at a time, so that they can share a
 * schedule, scratch memory and the node's slots. After a failure the ranks are out of step, so all later ones fail too.
 */
final class Sequencer {
    private static final long CONTEXT_KEY = 0x636f_6c6c_6563_7469L;

    /** All ranks, of both groups if there are two. */
    final Channel channel;

    final Workspace workspace;
    final Algorithms algorithms;
    private final Channels channels;
    private final Team team;
    private final Schedule schedule;
    private final Signatures signatures;

    // These belong to the thread that starts collectives.
    long issued;
    int persistentCalls;
    boolean blocked;
    private boolean closed;

    // These belong to the steps.
    private long turn;
    private @Nullable GatunException failure;

    Sequencer(Channel user) {
        Group local = user.group();
        Group remote = user.remoteGroup();
        boolean two = remote.rankOf(user.self()) == Group.ABSENT;
        Group all = !two
                ? local
                : local.member(0).compareTo(remote.member(0)) < 0 ? local.union(remote) : remote.union(local);
        algorithms = new Algorithms(user.settings());
        channel = user.open(user.deriveContext(CONTEXT_KEY), all, all);
        channels = new Channels(channel);
        team = two ? Team.facing(channels, local, remote) : Team.whole(channels);
        workspace = new Workspace(channel);
        signatures = new Signatures(channels, team);
        schedule = new Schedule(channel, workspace, signatures, team);
    }

    Arguments newArguments() {
        return new Arguments(new Call(workspace, team));
    }

    void checkIdle() {
        if (closed || blocked) {
            throw new GatunException(
                    Kind.STATE,
                    closed
                            ? "the communicator is closed"
                            : "another thread is in a collective of this communicator; give each thread a duplicate");
        }
    }

    boolean isTurnOf(long ticket) {
        if (failure != null) {
            throw new GatunException(failure.kind(), "an earlier collective failed: " + failure.getMessage(), failure);
        }
        return ticket == turn;
    }

    void plan(Execution execution) {
        Call call = execution.arguments.call;
        Algorithms.Named algorithm = algorithms.choose(call, execution.forced);
        signatures.enter(call, 31 * algorithm.label().hashCode() + execution.identity);
        schedule.begin(call, execution.arguments.overwritesInput, algorithm.on(team));
    }

    boolean advance() {
        if (!schedule.advance()) {
            return false;
        }
        workspace.reset();
        turn++;
        return true;
    }

    /** Records the first failure, and returns the exception to throw. */
    GatunException fail(RuntimeException cause) {
        GatunException thrown = cause instanceof GatunException known
                ? known
                : new GatunException(
                        cause instanceof IllegalStateException ? Kind.BUFFER : Kind.STATE,
                        signatures.describeCurrent() + " failed: " + cause,
                        cause);
        if (failure == null) {
            failure = thrown;
        }
        return thrown;
    }

    void close() {
        if (!closed) {
            closed = true;
            long last = issued;
            channel.newTask(() -> {
                        if (turn < last && failure == null) {
                            return false;
                        }
                        channels.close();
                        return true;
                    })
                    .start();
        }
    }
}
