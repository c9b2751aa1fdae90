package io.gatun.collectives;

import io.gatun.collectives.direct.SmallCall;
import io.gatun.core.GatunException;
import io.gatun.core.Steps;
import io.gatun.core.Task;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;

/**
 * Runs a small blocking collective on one node with no plan, which would take longer than the collective. It declines
 * whatever is not plain, errors included, and the general path then serves or explains it.
 */
@SuppressWarnings("ReferenceEquality") // Storing an unchanged reference would cost the collector's write barrier.
final class Shortcut implements Steps {
    private final Sequencer sequencer;
    private final SmallCall small;
    private final Call call;
    private final Task task;
    private final Algorithms.Chosen chosen;
    private final int rank;
    private final int size;
    private boolean selected;
    private boolean begun;

    Shortcut(Sequencer sequencer, SmallCall small, Algorithms.Chosen chosen) {
        this.sequencer = sequencer;
        this.small = small;
        this.chosen = chosen;
        call = sequencer.newArguments().call.reset(Collective.BARRIER);
        task = sequencer.channel.newTask(this);
        rank = call.rank();
        size = call.size();
    }

    boolean barrier() {
        if (!isOpenFor(Collective.BARRIER, 0)) {
            return false;
        }
        small.setEmpty();
        return run(Collective.BARRIER, 0, 0);
    }

    boolean move(
            Collective kind,
            int root,
            MemorySegment send,
            long sendOffset,
            long sendCount,
            Datatype sendType,
            MemorySegment receive,
            long receiveOffset,
            long receiveCount,
            Datatype receiveType) {
        boolean sends = !kind.isFromRoot() || root == rank;
        boolean receives = kind.isToRoot() ? root == rank : kind != Collective.BROADCAST || root != rank;
        long sent = sends ? blockBytes(send, sendOffset, sendCount, sendType, kind.scatters() ? size : 1) : 0;
        long received = receives
                ? blockBytes(receive, receiveOffset, receiveCount, receiveType, kind.gathers() ? size : 1)
                : sent;
        if (received == 0
                || (sends && sent != received)
                || (receives && receive.isReadOnly())
                || !isOpenFor(kind, root)
                || (kind.scatters() && received * size > SmallCall.MOST_TOTAL_BYTES)) {
            return false;
        }
        small.set(sends ? send : receive, sendOffset, receives ? receive : send, receiveOffset, received);
        return run(kind, root, received);
    }

    boolean combine(
            Collective kind,
            int root,
            MemorySegment send,
            long sendOffset,
            Datatype sendType,
            MemorySegment receive,
            long receiveOffset,
            Datatype receiveType,
            long count,
            Op op) {
        int blocks = kind.scatters() ? size : 1;
        long bytes = blockBytes(send, sendOffset, count, sendType, blocks);
        boolean receives = kind.isToRoot() ? root == rank : kind != Collective.EXCLUSIVE_SCAN || rank > 0;
        if (bytes == 0
                || bytes * blocks > SmallCall.MOST_TOTAL_BYTES
                || !op.isBuiltIn()
                || !isOpenFor(kind, root)
                || (receives
                        && (receiveType != sendType
                                || blockBytes(receive, receiveOffset, count, sendType, 1) == 0
                                || receive.isReadOnly()))) {
            return false;
        }
        if (op != call.op || sendType != call.type || !selected) {
            small.reducer.select(op, sendType);
            selected = true;
            call.op = op;
            call.type = sendType;
        }
        small.set(send, sendOffset, receives ? receive : send, receiveOffset, bytes);
        return run(kind, root, bytes * blocks);
    }

    /** The length of a block, or 0 if the buffer is not small, contiguous and usable. */
    private static long blockBytes(MemorySegment data, long offset, long count, Datatype type, int blocks) {
        long bytes = count * type.size();
        boolean plain = type.isContiguous()
                && (count | type.size()) >>> 31 == 0
                && bytes <= SmallCall.MOST_BYTES
                && offset >= 0
                && bytes * blocks <= data.byteSize() - offset
                && data.scope().isAlive()
                && data.isAccessibleBy(Thread.currentThread());
        return plain ? bytes : 0;
    }

    private boolean isOpenFor(Collective kind, int root) {
        return root >= 0 && root < size && sequencer.isQuiet() && sequencer.algorithms.forced(kind) == null;
    }

    private boolean run(Collective kind, int root, long bytes) {
        if (call.kind != kind) {
            call.kind = kind;
        }
        call.root = root;
        call.bytes = bytes;
        begun = false;
        sequencer.block(task);
        small.release();
        return true;
    }

    @Override
    public boolean advance() {
        try {
            if (!begun) {
                begun = true;
                sequencer.enter(call, chosen, 0);
                small.begin(call.kind, call.root);
            }
            return small.advance(call);
        } catch (GatunException | IllegalStateException e) {
            sequencer.fail(call.kind, e, true);
            return false;
        }
    }

    @Override
    public void stalled(long waitedNanos) {
        sequencer.stalled(call.kind, small.awaited(), waitedNanos);
    }

    @Override
    public int awaited() {
        return small.awaited();
    }

    @Override
    public long bytes() {
        return call.bytes;
    }

    @Override
    public String name() {
        return call.kind.toString();
    }
}
