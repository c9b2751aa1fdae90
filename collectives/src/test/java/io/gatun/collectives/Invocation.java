package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A good call of any collective, whose arguments a test then changes. A broadcast uses the receive buffer. */
public final class Invocation implements Function<Collectives<?>, Object> {
    /** The kinds that have typed buffers. */
    static final List<Collective> TYPED = Arrays.stream(Collective.values())
            .filter(kind -> kind != Collective.BARRIER && kind != Collective.SPARSE_ALL_TO_ALL)
            .toList();

    final Collective kind;
    final int blocks;
    MemorySegment send;
    MemorySegment receive;
    long offset;
    long count;
    Datatype sendType = Datatype.LONG;
    Datatype receiveType = Datatype.LONG;
    Op op = Op.SUM;
    int root;
    Neighbors neighbors;
    boolean unequal;
    int destination;
    Map<Integer, MemorySegment> incoming = new HashMap<>();

    public Invocation(Channel channel, Collective kind, long count) {
        this.kind = kind;
        this.count = count;
        int size = channel.remoteGroup().size();
        blocks = kind.isAmongNeighbors() ? 1 : size;
        send = MemorySegment.ofArray(new byte[(int) count * size * Long.BYTES]);
        receive = MemorySegment.ofArray(new byte[(int) count * size * Long.BYTES]);
        neighbors =
                Neighbors.of(new int[] {(channel.rank() + size - 1) % size}, new int[] {(channel.rank() + 1) % size});
    }

    static boolean hasUnequalForm(Collective kind) {
        return kind.gathers() || kind.scatters();
    }

    Invocation typed(Datatype type) {
        sendType = receiveType = type;
        return this;
    }

    private Blocks blocksOf(Datatype type) {
        long[] counts = new long[blocks];
        Arrays.fill(counts, count);
        return Blocks.of(counts, type);
    }

    @Override
    public Object apply(Collectives<?> on) {
        long at = offset;
        Datatype in = sendType;
        Datatype out = receiveType;
        if (unequal) {
            return switch (kind) {
                case GATHER -> on.gather(send, at, count, in, receive, at, blocksOf(out), root);
                case SCATTER -> on.scatter(send, at, blocksOf(in), receive, at, count, out, root);
                case ALL_GATHER -> on.allGather(send, at, count, in, receive, at, blocksOf(out));
                case ALL_TO_ALL -> on.allToAll(send, at, blocksOf(in), receive, at, blocksOf(out));
                case REDUCE_SCATTER -> on.reduceScatter(send, at, blocksOf(in), receive, at, out, op);
                case NEIGHBOR_ALL_GATHER ->
                    on.neighborAllGather(neighbors, send, at, count, in, receive, at, blocksOf(out));
                case NEIGHBOR_ALL_TO_ALL ->
                    on.neighborAllToAll(neighbors, send, at, blocksOf(in), receive, at, blocksOf(out));
                default -> throw new AssertionError(kind + " has no unequal blocks");
            };
        }
        return switch (kind) {
            case BARRIER -> on.barrier();
            case BROADCAST -> on.broadcast(receive, at, count, out, root);
            case GATHER -> on.gather(send, at, count, in, receive, at, count, out, root);
            case SCATTER -> on.scatter(send, at, count, in, receive, at, count, out, root);
            case ALL_GATHER -> on.allGather(send, at, count, in, receive, at, count, out);
            case ALL_TO_ALL -> on.allToAll(send, at, count, in, receive, at, count, out);
            case REDUCE -> on.reduce(send, at, in, receive, at, out, count, op, root);
            case ALL_REDUCE -> on.allReduce(send, at, in, receive, at, out, count, op);
            case REDUCE_SCATTER -> on.reduceScatter(send, at, in, receive, at, out, count, op);
            case SCAN -> on.scan(send, at, in, receive, at, out, count, op);
            case EXCLUSIVE_SCAN -> on.exclusiveScan(send, at, in, receive, at, out, count, op);
            case NEIGHBOR_ALL_GATHER -> on.neighborAllGather(neighbors, send, at, count, in, receive, at, count, out);
            case NEIGHBOR_ALL_TO_ALL -> on.neighborAllToAll(neighbors, send, at, count, in, receive, at, count, out);
            case SPARSE_ALL_TO_ALL -> on.sparseAllToAll(Map.of(destination, send), incoming);
        };
    }

    @Override
    public String toString() {
        return kind + (unequal ? " of unequal blocks" : "") + " of " + count;
    }
}
