package io.gatun.collectives;

import io.gatun.bindings.linux.NoInline;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Checks a user's arguments and turns them into a {@link Call}. Nothing has moved yet when it throws. */
@SuppressWarnings("ReferenceEquality") // Equal datatypes merely take the longer comparison.
final class Arguments {
    final Call call;

    /** Whether the input of an all-to-all or reduce-scatter lies where its result will go. */
    boolean overwritesInput;

    private boolean sendInPlace;

    Arguments(Call call) {
        this.call = call;
    }

    Arguments begin(Collective kind) {
        call.reset(kind);
        overwritesInput = false;
        sendInPlace = false;
        return this;
    }

    Arguments root(int root) {
        boolean special = call.team.hasRemote() && (root == Collectives.ROOT || root == Channel.NO_RANK);
        if (!special && (root < 0 || root >= call.team.peerCount())) {
            throw new GatunException(
                    Kind.ROOT, "the root " + root + " is not one of " + call.team.peerCount() + " ranks");
        }
        call.root = root;
        return this;
    }

    Arguments neighbors(Neighbors neighbors) {
        requireOneGroup();
        Objects.requireNonNull(neighbors, "neighbors").check(call.size());
        call.neighbors = neighbors;
        call.uniform = false;
        return this;
    }

    Arguments sparse(Map<Integer, MemorySegment> outgoing, Map<Integer, MemorySegment> incoming) {
        requireOneGroup();
        Map<Integer, MemorySegment> checked = new HashMap<>(outgoing);
        checked.forEach((rank, data) -> {
            if (rank < 0 || rank >= call.size()) {
                throw new GatunException(
                        Kind.RANK, "the destination " + rank + " is not one of " + call.size() + " ranks");
            }
            checkUsable(data, false);
        });
        try {
            incoming.putAll(Map.of());
        } catch (UnsupportedOperationException e) {
            throw new GatunException(Kind.ARGUMENT, "the map for incoming data cannot be changed", e);
        }
        call.outgoing = checked;
        call.incoming = incoming;
        return this;
    }

    private void requireOneGroup() {
        if (call.team.hasRemote()) {
            throw new GatunException(Kind.STATE, call.kind + " is not defined between two groups");
        }
    }

    /** Whether this rank's send buffer counts. */
    boolean sends() {
        Collective kind = call.kind;
        return kind.isFromRoot() ? call.isRoot() : !kind.isToRoot() || call.root >= 0;
    }

    /** Whether this rank's receive buffer counts. */
    boolean receives() {
        Collective kind = call.kind;
        if (kind.isFromRoot()) {
            return kind == Collective.BROADCAST ? call.isLeaf() : call.root >= 0;
        }
        return !kind.isToRoot() || call.isRoot();
    }

    int sendBlocks() {
        if (!call.kind.scatters()) {
            return 1;
        }
        Neighbors neighbors = call.neighbors;
        return neighbors != null
                ? neighbors.destinationCount()
                : call.kind.reduces() ? call.size() : call.team.peerCount();
    }

    int receiveBlocks() {
        Neighbors neighbors = call.neighbors;
        return !call.kind.gathers() ? 1 : neighbors != null ? neighbors.sourceCount() : call.team.peerCount();
    }

    Arguments from(MemorySegment data, long offset, @Nullable Blocks blocks) {
        return from(data, offset, 0, Blocks.orAbsent(blocks));
    }

    /** Describes the send buffer. Its layout is the {@link Datatype} of equal blocks, or else {@link Blocks}. */
    Arguments from(MemorySegment data, long offset, long count, Object layout) {
        call.uniform &= !(layout instanceof Blocks);
        sendInPlace = sends() && Collectives.isInPlace(data);
        if (sendInPlace) {
            checkInPlace(!call.kind.isFromRoot() && receives());
        } else if (sends()) {
            set(call.send, data, offset, count, layout, sendBlocks(), false);
        }
        return this;
    }

    Arguments into(MemorySegment data, long offset, @Nullable Blocks blocks) {
        return into(data, offset, 0, Blocks.orAbsent(blocks));
    }

    /** Describes the receive buffer, and completes a call that moves data. A refused call keeps no buffer. */
    Arguments into(MemorySegment data, long offset, long count, Object layout) {
        try {
            receive(data, offset, count, layout);
            return moving();
        } catch (RuntimeException refused) {
            call.release();
            throw refused;
        }
    }

    private void receive(MemorySegment data, long offset, long count, Object layout) {
        call.uniform &= !(layout instanceof Blocks);
        if (receives() && Collectives.isInPlace(data)) {
            checkInPlace(call.kind == Collective.SCATTER && call.isRoot());
        } else if (receives()) {
            set(call.receive, data, offset, count, layout, receiveBlocks(), true);
        }
    }

    private void checkInPlace(boolean allowed) {
        if (!allowed || call.team.hasRemote() || call.neighbors != null) {
            throw new GatunException(
                    Kind.BUFFER, "rank " + call.rank() + " cannot pass IN_PLACE for that buffer of " + call.kind);
        }
    }

    static void checkUsable(MemorySegment data, boolean written) {
        if (!data.scope().isAlive() || !data.isAccessibleBy(Thread.currentThread()) || (written && data.isReadOnly())) {
            throw unusable(data, written);
        }
    }

    private static GatunException unusable(MemorySegment data, boolean written) {
        String fault = !data.scope().isAlive()
                ? "is closed"
                : written && data.isReadOnly() ? "is read-only" : "belongs to another thread";
        return new GatunException(
                Kind.BUFFER,
                "the %s buffer of %d bytes %s".formatted(written ? "receive" : "send", data.byteSize(), fault));
    }

    /** Checks a buffer of equal blocks, and returns the packed size of one. */
    @NoInline
    static long check(MemorySegment data, long offset, long count, Datatype type, int blocks, boolean written) {
        checkUsable(data, written);
        // Each block must be whole elements of an array, and its count may be negative or overflow below.
        long bytes = blocks == 1 || count >>> 31 != 0 ? type.checkFits(data, offset, count) : count * type.size();
        if (blocks != 1) {
            type.checkFits(data, offset, Math.multiplyExact(count, blocks));
            type.checkArray(data, offset, blocks == 0 ? 0 : bytes);
        }
        return bytes;
    }

    static GatunException bufferGone(Throwable cause) {
        return new GatunException(
                Kind.BUFFER, "a buffer was closed, or its mapped file cut short, while in use", cause);
    }

    private static void set(
            Buffer buffer, MemorySegment data, long offset, long count, Object layout, int blocks, boolean written) {
        if (layout instanceof Blocks unequal) {
            checkUsable(data, written);
            unequal.checkFits(data, offset, blocks);
            buffer.set(data, offset, unequal);
        } else {
            check(data, offset, count, (Datatype) layout, blocks, written);
            buffer.set(data, offset, count, (Datatype) layout, blocks);
        }
    }

    private Arguments moving() {
        Call call = this.call;
        Buffer send = call.send;
        Buffer receive = call.receive;
        if (call.kind == Collective.ALL_TO_ALL && (sendInPlace || (send.startsWith(receive) && call.uniform))) {
            overwritesInput = true;
            if (sendInPlace) {
                send.set(receive);
            }
        } else if (sendInPlace) {
            send.setToBlock(receive, call.rank());
        }
        if (call.team.hasRemote() || call.neighbors != null) {
            call.pooled = call.kind == Collective.BROADCAST;
            return this;
        }
        if (!send.isAbsent() && !receive.isAbsent()) {
            checkOwnBlock(call.kind.scatters() ? call.rank() : 0, call.kind.gathers() ? call.rank() : 0);
        }
        if (call.uniform) {
            call.bytes = (send.isAbsent() ? receive : send).bytesOf(0);
        } else if (call.kind == Collective.ALL_GATHER) {
            call.bytes = Math.ceilDiv(receive.bytes(), call.size());
        }
        call.pooled = call.uniform || call.kind == Collective.ALL_GATHER;
        return this;
    }

    private void checkOwnBlock(int from, int to) {
        long sent = call.send.bytesOf(from);
        long expected = call.receive.bytesOf(to);
        if (sent != expected) {
            throw sendsItself(sent + " bytes", Long.toString(expected));
        }
        if (!Elements.match(call.send.elementOf(from), call.receive.elementOf(to))) {
            throw sendsItself(Elements.name(call.send.elementOf(from)), Elements.name(call.receive.elementOf(to)));
        }
    }

    private GatunException sendsItself(String sent, String expected) {
        return new GatunException(
                Kind.MISMATCH,
                "in %s, rank %d sends itself %s but expects %s".formatted(call.kind, call.rank(), sent, expected));
    }

    /** Describes and completes a reduction whose result is {@code count} elements, or as many as the blocks say. */
    Arguments reducing(
            MemorySegment send,
            long sendOffset,
            Object sendLayout,
            MemorySegment receive,
            long receiveOffset,
            Datatype receiveType,
            long count,
            Op op) {
        Objects.requireNonNull(op, "op");
        if (call.kind.scans()) {
            requireOneGroup();
        }
        try {
            if (call.kind != Collective.REDUCE_SCATTER) {
                from(send, sendOffset, count, sendLayout);
                result(receive, receiveOffset, count, receiveType);
            } else if (Collectives.isInPlace(send)) {
                from(receive, receiveOffset, count, sendLayout instanceof Blocks ? sendLayout : receiveType);
                ownBlock(receive, receiveOffset, count, receiveType, sendLayout);
                checkInPlace(true);
            } else {
                from(send, sendOffset, count, sendLayout);
                ownBlock(receive, receiveOffset, count, receiveType, sendLayout);
            }
            return with(op);
        } catch (RuntimeException refused) {
            call.release();
            throw refused;
        }
    }

    private void result(MemorySegment data, long offset, long count, Datatype type) {
        boolean hasResult = call.kind != Collective.EXCLUSIVE_SCAN || call.rank() > 0;
        if (hasResult || sendInPlace) {
            receive(data, offset, count, type);
        }
        if (sendInPlace) {
            call.send.set(call.receive);
        }
        if (!hasResult) {
            call.receive.setAbsent();
        }
    }

    /** The result of a reduce-scatter. */
    private void ownBlock(MemorySegment data, long offset, long count, Datatype type, Object sendLayout) {
        long own = count;
        if (sendLayout instanceof Blocks blocks) {
            blocks.checkOneType();
            own = blocks.counts[call.rank()];
        }
        receive(data, offset, own, type);
        overwritesInput = call.send.startsWith(call.receive);
    }

    private Arguments with(Op op) {
        Buffer known = call.send.isAbsent() ? call.receive : call.send;
        if (known.isAbsent()) {
            return this;
        }
        Datatype type = known.typeOf(0);
        long _ = op.unit(type);
        call.op = op;
        call.type = type;
        Datatype result = call.receive.isAbsent() ? type : call.receive.typeOf(0);
        if (result != type && (result.size() != type.size() || result.basic() != type.basic())) {
            throw new GatunException(Kind.TYPE, "a reduction of " + type + " cannot give " + result);
        }
        call.bytes = known.bytes();
        call.checkOperands();
        call.pooled = true;
        return this;
    }
}
