package io.gatun.collectives;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.core.Channel;
import io.gatun.core.Request;
import io.gatun.core.Task;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of one channel's ranks. Those called here block, ignore interrupts and in steady use allocate nothing;
 * {@link #nonblocking()} and {@link #persistent()} have the other two manners. One thread at a time starts them.
 */
public non-sealed class BlockingCollectives extends Collectives<@Nullable Void> implements AutoCloseable {
    private static final long RESULT = Long.BYTES;

    private final Sequencer sequencer;
    private final Execution execution;
    private final Task task;
    private final MemorySegment scalars = Arena.ofAuto().allocate(JAVA_LONG, 2);
    private final Shortcuts shortcuts;

    /** Sends nothing. Make one for a channel; it has a tag space of its own, and the channel stays the caller's. */
    public BlockingCollectives(Channel channel) {
        sequencer = new Sequencer(channel);
        execution = new Execution(sequencer);
        shortcuts = new Shortcuts(sequencer);
        task = sequencer.channel.newTask(execution);
    }

    @Override
    final Arguments begin(Collective kind) {
        sequencer.checkIdle();
        return execution.arguments.begin(kind);
    }

    @Override
    final @Nullable Void submit(Arguments arguments) {
        try {
            execution.run(task);
        } finally {
            arguments.call.release();
        }
        return null;
    }

    @Override
    final @Nullable Void call(
            Collective kind,
            int root,
            @Nullable Object detail,
            MemorySegment send,
            long sendOffset,
            long sendCount,
            Object sendLayout,
            MemorySegment receive,
            long receiveOffset,
            long receiveCount,
            Object receiveLayout) {
        Shortcut known = sequencer.isOpenToShortcuts(kind) ? shortcuts.newest(kind, root) : null;
        while (known != null
                && !known.serves(root, detail, send, sendCount, sendLayout, receive, receiveCount, receiveLayout)) {
            known = known.older;
        }
        if (known == null) {
            Arguments arguments = begin(kind);
            try {
                arguments.describe(
                        root,
                        detail,
                        send,
                        sendOffset,
                        sendCount,
                        sendLayout,
                        receive,
                        receiveOffset,
                        receiveCount,
                        receiveLayout);
                known = sequencer.isOpenToShortcuts(kind)
                                && Shortcut.mayKeep(detail)
                                && Shortcut.mayKeep(sendLayout)
                                && Shortcut.mayKeep(receiveLayout)
                        ? shortcuts.add(arguments.call)
                        : null;
                if (known == null) {
                    execution.run(task);
                    return null;
                }
            } finally {
                arguments.call.release();
            }
            known.remember(
                    detail,
                    send,
                    sendOffset,
                    sendCount,
                    sendLayout,
                    receive,
                    receiveOffset,
                    receiveCount,
                    receiveLayout);
        }
        known.run(send, sendOffset, receive, receiveOffset);
        return null;
    }

    /** The same collectives, which return at once. A confined buffer is copied now and when the request is waited for. */
    public final Collectives<Request> nonblocking() {
        return new DeferredCollectives.Nonblocking(sequencer);
    }

    /** The same collectives, only prepared. Each start of the task takes its place in the order of collectives. */
    public final Collectives<Task> persistent() {
        return new DeferredCollectives.Persistent(sequencer);
    }

    /** Chooses, forces and adds algorithms. */
    public final Algorithms algorithms() {
        return sequencer.algorithms;
    }

    public final double allReduce(double value, Op op) {
        scalars().set(JAVA_DOUBLE, 0, value);
        return reduceScalar(Collective.ALL_REDUCE, Datatype.DOUBLE, op).get(JAVA_DOUBLE, RESULT);
    }

    public final long allReduce(long value, Op op) {
        scalars().set(JAVA_LONG, 0, value);
        return reduceScalar(Collective.ALL_REDUCE, Datatype.LONG, op).get(JAVA_LONG, RESULT);
    }

    public final int allReduce(int value, Op op) {
        scalars().set(JAVA_INT, 0, value);
        return reduceScalar(Collective.ALL_REDUCE, Datatype.INT, op).get(JAVA_INT, RESULT);
    }

    /** Combines truth values with {@link Op#AND}, {@link Op#OR} or {@link Op#XOR}. */
    public final boolean allReduce(boolean value, Op op) {
        return allReduce(value ? 1 : 0, op) != 0;
    }

    /**
     * The sum of everything that all ranks have added to their {@code part}, rounded once. Its bits depend neither on the
     * number of ranks nor on which of them had which term.
     */
    public final double allReduce(ExactSum part) {
        return part.combine(this);
    }

    /** The combination of the values of ranks 0 to this one. */
    public final long scan(long value, Op op) {
        scalars().set(JAVA_LONG, 0, value);
        return reduceScalar(Collective.SCAN, Datatype.LONG, op).get(JAVA_LONG, RESULT);
    }

    public final double scan(double value, Op op) {
        scalars().set(JAVA_DOUBLE, 0, value);
        return reduceScalar(Collective.SCAN, Datatype.DOUBLE, op).get(JAVA_DOUBLE, RESULT);
    }

    /** The combination of the values of the ranks below this one, or 0 at rank 0. */
    public final long exclusiveScan(long value, Op op) {
        scalars().set(JAVA_LONG, 0, value);
        scalars.set(JAVA_LONG, RESULT, 0);
        return reduceScalar(Collective.EXCLUSIVE_SCAN, Datatype.LONG, op).get(JAVA_LONG, RESULT);
    }

    /** A call that is going to be refused must not touch the value of the one that runs. */
    private MemorySegment scalars() {
        sequencer.checkIdle();
        return scalars;
    }

    private MemorySegment reduceScalar(Collective kind, Datatype type, Op op) {
        call(kind, 0, op, scalars, 0, 1, type, scalars, RESULT, 1, type);
        return scalars;
    }

    /** The root's value. */
    public final long broadcast(long value, int root) {
        scalars().set(JAVA_LONG, 0, value);
        broadcast(scalars, 0, 1, Datatype.LONG, root);
        return scalars.get(JAVA_LONG, 0);
    }

    public final int broadcast(int value, int root) {
        return (int) broadcast((long) value, root);
    }

    public final double broadcast(double value, int root) {
        scalars().set(JAVA_DOUBLE, 0, value);
        broadcast(scalars, 0, 1, Datatype.DOUBLE, root);
        return scalars.get(JAVA_DOUBLE, 0);
    }

    /** Makes the running collective and all later ones fail, on every rank. Any thread may call it. */
    public void revoke() {
        sequencer.channel.revoke();
    }

    /** Frees the collectives in this rank, once those that have been started have ended. Does not wait. */
    @Override
    public void close() {
        sequencer.close();
    }
}
