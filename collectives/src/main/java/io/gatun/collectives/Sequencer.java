package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.Task;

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
    boolean isOpenToShortcuts(Collective kind) {
        Algorithms.Named forced = algorithms.forced(kind);
        return issued == turn && !blocked && !closed && (forced == null || forced == BuiltIn.DIRECT);
    }

    void block(Task task) {
        blocked = true;
        try {
            task.run();
        } finally {
            blocked = false;
        }
    }

    void enter(Call call, Algorithms.Chosen chosen, long signature, boolean persistent) {
        algorithms.use(chosen);
        signatures.enter(call, signature, persistent);
    }

    boolean isTurnOf(long ticket) {

        return ticket == turn;
    }

    void plan(Execution execution) {
        Call call = execution.arguments.call;
        Algorithms.Chosen chosen = algorithms.choose(call, execution.forced);
        enter(call, chosen, Signature.of(call, chosen.hash() + execution.identity), execution.identity != 0);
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

    /** Ends a collective that ran with no schedule, once the messages that it started have. */
    boolean settle() {
        if (!schedule.areTransfersDone()) {
            return false;
        }
        workspace.reset();
        return true;
    }

    int awaited() {
        return schedule.awaited();
    }

    void stalled(Call call, int awaited, long waitedNanos) {
        try {
            if (signatures.isTimeToTell(waitedNanos)) {
                // The other rank can say more than its message does, so it gets the first chance.
                if (waitedNanos > STRAY_NANOS) {
                    schedule.inspectStray();
                }
                signatures.tell(awaited);
            }
        } catch (GatunException e) {
            fail(call, e);
        }
    }

    /**
     * Tells all ranks of the first failure, so that none waits for this one. That also fails the running task, which
     * reports what it is told here unless the cause is a user's own exception. Returns whether it is.
     */
    boolean fail(Call call, Throwable cause) {
        boolean closedInFlight =
                cause instanceof IllegalStateException && !(call.send.isAlive() && call.receive.isAlive());
        GatunException known = closedInFlight
                ? new GatunException(Kind.BUFFER, "a buffer was closed while in use")
                : cause instanceof GatunException gatun ? explain(gatun) : null;
        Kind kind = known == null ? Kind.PEER : known.kind();
        String reason = known == null ? cause.toString() : String.valueOf(known.getMessage());
        boolean ownFault = known == null || (kind != Kind.MISMATCH && kind != Kind.PEER);
        channel.revoke(kind, ownFault ? "rank " + channel.rank() + " failed in " + call.kind + ": " + reason : reason);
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
