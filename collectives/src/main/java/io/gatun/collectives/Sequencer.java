package io.gatun.collectives;

import io.gatun.collectives.direct.Direct;
import io.gatun.collectives.direct.SmallCall;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.Task;
import org.jspecify.annotations.Nullable;

/**
 * Runs one communicator's collectives in the order in which they were started, one at a time, so that they can share a
 * schedule, scratch memory and the node's slots. After a failure the ranks are out of step, so all later ones fail too.
 */
final class Sequencer {
    private static final long CONTEXT_KEY = 0x636f_6c6c_6563_7469L;

    private static final long STRAY_NANOS = 1_500_000_000;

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
    private boolean blocked;
    private boolean closed;

    // These belong to the steps.
    private long turn;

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
        signatures = new Signatures(channels);
        schedule = new Schedule(channel, workspace, signatures, team);
    }

    Arguments newArguments() {
        return new Arguments(new Call(workspace, team));
    }

    void allowShortBroadcasts() {
        signatures.allowsShortBroadcasts = true;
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

    /** Whether a call may skip the queue. Taking the engine then shows all that the last one did. */
    boolean isQuiet() {
        return issued == turn && !blocked && !closed;
    }

    /** The shortcut, once there can be one. Only just after a blocking collective, when no steps are running. */
    @Nullable
    Shortcut newShortcut() {
        Algorithms.Chosen chosen = team.size() > Choice.NODE ? null : team.builtIns.get(BuiltIn.DIRECT);
        SmallCall small = chosen != null && chosen.algorithm() instanceof Direct direct ? direct.newSmallCall() : null;
        return chosen == null || small == null ? null : new Shortcut(this, small, chosen);
    }

    void block(Task task) {
        blocked = true;
        try {
            task.run();
        } finally {
            blocked = false;
        }
    }

    void enter(Call call, Algorithms.Chosen chosen, int identity) {
        algorithms.use(chosen);
        signatures.enter(call, chosen.hash() + identity, identity != 0);
    }

    boolean isTurnOf(long ticket) {

        return ticket == turn;
    }

    void plan(Execution execution) {
        Call call = execution.arguments.call;
        Algorithms.Chosen chosen = algorithms.choose(call, execution.forced);
        enter(call, chosen, execution.identity);
        schedule.begin(call, execution.arguments.overwritesInput, chosen.algorithm());
    }

    boolean advance() {
        if (!schedule.advance()) {
            return false;
        }
        workspace.reset();
        turn++;
        return true;
    }

    int awaited() {
        return schedule.awaited();
    }

    void stalled(Collective kind, int awaited, long waitedNanos) {
        try {
            if (signatures.isTimeToTell(waitedNanos)) {
                // The other rank can say more than its message does, so it gets the first chance.
                if (waitedNanos > STRAY_NANOS) {
                    schedule.inspectStray();
                }
                signatures.tell(awaited);
            }
        } catch (GatunException e) {
            fail(kind, e, false);
        }
    }

    /**
     * Tells all ranks of the first failure, so that none waits for this one. That also fails the running task, which
     * reports what it is told here unless the cause is a user's own exception. Returns whether it is.
     */
    boolean fail(Collective collective, Throwable cause, boolean bufferClosed) {
        boolean closedInFlight = bufferClosed && cause instanceof IllegalStateException;
        GatunException known = closedInFlight
                ? new GatunException(Kind.BUFFER, "a buffer was closed while in use")
                : cause instanceof GatunException gatun ? explain(gatun) : null;
        Kind kind = known == null ? Kind.PEER : known.kind();
        String reason = known == null ? cause.toString() : String.valueOf(known.getMessage());
        boolean ownFault = known == null || (kind != Kind.MISMATCH && kind != Kind.PEER);
        channel.revoke(kind, ownFault ? "rank " + channel.rank() + " failed in " + collective + ": " + reason : reason);
        return known == null;
    }

    /** A rank may have left just because its own, different call was over. */
    private GatunException explain(GatunException failure) {
        if (failure.kind() == Kind.PEER) {
            try {
                schedule.inspectStray();
                signatures.throwSuspicion();
            } catch (GatunException mismatch) {
                return mismatch;
            }
        }
        return failure;
    }

    void close() {
        if (closed) {
            return;
        }
        closed = true;
        long last = issued;
        Task closing = channel.newTask(() -> {
            if (turn < last) {
                return false;
            }
            channels.close();
            return true;
        });
        closing.start();
        try {
            boolean _ = closing.isDone();
        } catch (GatunException nothingCanRun) {
            channels.close();
        }
    }
}
