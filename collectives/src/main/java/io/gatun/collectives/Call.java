package io.gatun.collectives;

import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One collective as an {@link Algorithm} sees it: checked, and with "in place" resolved. The buffers of a reduction are
 * packed, and may be the same memory except in a reduce-scatter. The send buffer of a gather or allgather may be the
 * rank's own block of the receive buffer. Valid until the collective ends. Only for the thread that is planning or
 * running it.
 */
public final class Call {
    Team team;
    Collective kind = Collective.BARRIER;
    int root;
    Op op = Op.SUM;
    Datatype type = Datatype.BYTE;
    long bytes;
    boolean uniform;

    /**
     * Whether all data meets the same receivers, so that algorithms may merge and forward it. Then its {@link Elements} are
     * compared for the call as a whole, and otherwise block by block.
     */
    boolean pooled;

    final Buffer send;
    final Buffer receive;

    @Nullable
    Neighbors neighbors;

    @Nullable
    Map<Integer, MemorySegment> outgoing;

    @Nullable
    Map<Integer, MemorySegment> incoming;

    Call(Workspace workspace, Team team) {
        this.team = team;
        send = new Buffer(workspace);
        receive = new Buffer(workspace);
    }

    /** Starts to describe a call with no buffers, no root and a size of 0. */
    Call reset(Collective kind) {
        if (this.kind != kind) {
            this.kind = kind;
        }
        root = 0;
        bytes = 0;
        uniform = true;
        pooled = false;

        send.setAbsent();
        receive.setAbsent();
        neighbors = null;
        return this;
    }

    void set(Call other) {
        team = other.team;
        kind = other.kind;
        root = other.root;
        op = other.op;
        type = other.type;
        bytes = other.bytes;
        uniform = other.uniform;
        pooled = other.pooled;

        neighbors = other.neighbors;
        outgoing = other.outgoing;
        incoming = other.incoming;
        send.set(other.send);
        receive.set(other.receive);
    }

    /** Checks that a reduction may compute in the memory of its buffers. */
    void checkOperands() {
        if (kind.reduces() && bytes > 0) {
            checkOperand(send);
            checkOperand(receive);
        }
    }

    private void checkOperand(Buffer buffer) {
        if (!buffer.isAbsent()) {
            op.checkArray(buffer.data(), buffer.typeOf(0));
        }
    }

    /** Lets go of all that is the user's. */
    void release() {
        op = Op.SUM;
        type = Datatype.BYTE;
        neighbors = null;
        send.release();
        receive.release();
        outgoing = null;
        incoming = null;
    }

    public Team team() {
        return team;
    }

    public int rank() {
        return team.rank();
    }

    public int size() {
        return team.size();
    }

    public Collective kind() {
        return kind;
    }

    public int root() {
        return root;
    }

    public boolean isRoot() {
        return root == (team.hasRemote() ? Collectives.ROOT : team.rank());
    }

    /** Whether this rank exchanges data with a root other than itself. */
    public boolean isLeaf() {
        return root >= 0 && (team.hasRemote() || root != team.rank());
    }

    public Op op() {
        return op;
    }

    /** The type whose elements a reduction combines. */
    public Datatype type() {
        return type;
    }

    /** What a reduction's buffers may be cut at multiples of. */
    public long unit() {
        return op.unit(type);
    }

    /**
     * A size that all ranks share: the whole vector of a reduction, else one block. If blocks differ, it is their mean
     * for an allgather, and 0 where not every rank knows them.
     */
    public long bytes() {
        return bytes;
    }

    /** Whether all blocks are {@link #bytes()} long, or for a reduce-scatter equally long. */
    public boolean isUniform() {
        return uniform;
    }

    public Buffer send() {
        return send;
    }

    public Buffer receive() {
        return receive;
    }

    /** A broadcast's one buffer. */
    public Buffer data() {
        return isRoot() ? send : receive;
    }

    public Neighbors neighbors() {
        return Objects.requireNonNull(neighbors);
    }

    /** What a sparse all-to-all sends, by destination. */
    public Map<Integer, MemorySegment> outgoing() {
        return Objects.requireNonNull(outgoing);
    }

    /** Where a sparse all-to-all puts what it gets, by source. */
    public Map<Integer, MemorySegment> incoming() {
        return Objects.requireNonNull(incoming);
    }
}
