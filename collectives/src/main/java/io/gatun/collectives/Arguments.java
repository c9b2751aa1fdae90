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

    /** Takes what {@link Collectives#call} does. */
    Arguments describe(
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
        root(root);
        if (call.kind.reduces()) {
            Op op = (Op) Objects.requireNonNull(detail, "op");
            Datatype receiveType = (Datatype) receiveLayout;
            return sendLayout instanceof Blocks blocks
                    ? reducing(send, sendOffset, blocks, receive, receiveOffset, receiveType, op)
                    : reducing(
                            send,
                            sendOffset,
                            (Datatype) sendLayout,
                            receive,
                            receiveOffset,
                            receiveType,
                            sendCount,
                            op);
        }
        if (call.kind.isAmongNeighbors()) {
            neighbors((Neighbors) Objects.requireNonNull(detail, "neighbors"));
        }
        return call.kind == Collective.BARRIER
                ? this
                : send(send, sendOffset, sendCount, sendLayout)
                        .receive(receive, receiveOffset, receiveCount, receiveLayout)
                        .moving();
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
        neighbors.check(call.size());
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

    private Arguments send(MemorySegment data, long offset, long count, Object layout) {
        call.uniform &= !(layout instanceof Blocks);
        if (takesSend(data)) {
            set(call.send, data, offset, count, layout, sendBlocks(), false);
        }
        return this;
    }

    private Arguments receive(MemorySegment data, long offset, long count, Object layout) {
        call.uniform &= !(layout instanceof Blocks);
        if (takesReceive(data)) {
            set(call.receive, data, offset, count, layout, receiveBlocks(), true);
        }
        return this;
    }

    private boolean takesSend(MemorySegment data) {
        if (!sends()) {
            return false;
        }
        sendInPlace = Collectives.isInPlace(data);
        if (sendInPlace) {
            checkInPlace(!call.kind.isFromRoot() && receives());
        }
        return !sendInPlace;
    }

    private boolean takesReceive(MemorySegment data) {
        if (!receives()) {
            return false;
        }
        if (Collectives.isInPlace(data)) {
            checkInPlace(call.kind == Collective.SCATTER && call.isRoot());
            return false;
        }
        return true;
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

    /** Completes a call that moves data without combining it. */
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
            return call.kind == Collective.BROADCAST ? pooled() : this;
        }
        if (!send.isAbsent() && !receive.isAbsent()) {
            checkOwnBlock(call.kind.scatters() ? call.rank() : 0, call.kind.gathers() ? call.rank() : 0);
        }
        if (call.uniform) {
            call.bytes = (send.isAbsent() ? receive : send).bytesOf(0);
        } else if (call.kind == Collective.ALL_GATHER) {
            call.bytes = Math.ceilDiv(receive.bytes(), call.size());
        }
        return call.uniform || call.kind == Collective.ALL_GATHER ? pooled() : this;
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

    private Arguments pooled() {
        call.pooled = true;
        call.sentElement = call.send.element();
        call.expectedElement = call.receive.element();
        return this;
    }

    /** Describes and completes a reduction whose result is {@code count} elements. */
    private Arguments reducing(
            MemorySegment send,
            long sendOffset,
            Datatype sendType,
            MemorySegment receive,
            long receiveOffset,
            Datatype receiveType,
            long count,
            Op op) {
        if (call.kind == Collective.REDUCE_SCATTER) {
            boolean inPlace = Collectives.isInPlace(send);
            send(
                    inPlace ? receive : send,
                    inPlace ? receiveOffset : sendOffset,
                    count,
                    inPlace ? receiveType : sendType);
            return receive(receive, receiveOffset, count, receiveType).scatteredWith(op, inPlace);
        }
        if (call.kind.scans()) {
            requireOneGroup();
        }
        send(send, sendOffset, count, sendType);
        boolean hasResult = call.kind != Collective.EXCLUSIVE_SCAN || call.rank() > 0;
        if (hasResult || sendInPlace) {
            receive(receive, receiveOffset, count, receiveType);
        }
        if (sendInPlace) {
            call.send.set(call.receive);
        }
        if (!hasResult) {
            call.receive.setAbsent();
        }
        return with(op);
    }

    private Arguments reducing(
            MemorySegment send,
            long sendOffset,
            Blocks blocks,
            MemorySegment receive,
            long receiveOffset,
            Datatype receiveType,
            Op op) {
        boolean inPlace = Collectives.isInPlace(send);
        send(inPlace ? receive : send, inPlace ? receiveOffset : sendOffset, 0, blocks);
        blocks.checkOneType();
        return receive(receive, receiveOffset, blocks.counts[call.rank()], receiveType)
                .scatteredWith(op, inPlace);
    }

    /** Completes a reduce-scatter. In place, the send buffer has been set to the receive buffer's memory. */
    private Arguments scatteredWith(Op op, boolean inPlace) {
        if (inPlace) {
            checkInPlace(true);
        }
        overwritesInput = call.send.startsWith(call.receive);
        return with(op);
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
        return pooled();
    }
}
