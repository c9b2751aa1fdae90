package mpi;

import static io.gatun.core.data.Datatype.PACKED;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.gatun.Communicator;
import io.gatun.collectives.Collective;
import io.gatun.facade.JavaMemory;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntFunction;

/** One collective on objects or packed buffers. No receiver knows their lengths, so most are sparse all-to-alls. */
final class EncodedCollectives {
    /** From this length on, a broadcast of its own costs a row less than two more copies. */
    private static final int LONG_ROW_BYTES = 256 * 1024;

    private final Communicator comm;
    private final Collective kind;
    private final int root;
    private final Map<Integer, MemorySegment> incoming = new HashMap<>();

    /** An allreduce is a reduce to {@code root}, and then a broadcast. */
    EncodedCollectives(Communicator comm, Collective kind, int root) {
        this.comm = comm;
        this.kind = kind;
        this.root = root;
    }

    void broadcast(Items items) {
        Items.Body sent = comm.rank() == root ? items.encode(LONG_ROW_BYTES) : null;
        int length = comm.broadcast(sent != null ? sent.bytes().length : 0, root);
        byte[] bytes = sent != null ? sent.bytes() : new byte[length];
        comm.broadcast(MemorySegment.ofArray(bytes), root);
        Items.Body body = sent != null ? sent : new Items.Body(bytes);
        for (JavaMemory row : body.longRows()) {
            comm.broadcast(row.segment(), 0, row.segment().byteSize(), PACKED, root);
        }
        if (sent == null) {
            items.decode(body, null);
        }
    }

    /** A gather, a scatter, an allgather or an all-to-all. */
    void move(Side out, Side in) {
        exchange(out::block);
        for (int from = 0; from < comm.size(); from++) {
            if (sends(from, comm.rank())) {
                receive(from, in.block(kind.gathers() ? from : 0));
            }
        }
    }

    /** A reduce, an allreduce or a scan. */
    void reduce(Items send, Items receive, User_function function) {
        exchange(_ -> send);
        if (sends(0, comm.rank())) {
            combine(receive, function);
        }
        if (kind == Collective.ALL_REDUCE) {
            broadcast(receive);
        }
    }

    void reduceScatter(Items send, int[] counts, Items receive, User_function function) {
        long[] starts = new long[counts.length];
        for (int i = 1; i < starts.length; i++) {
            starts[i] = starts[i - 1] + counts[i - 1];
        }
        exchange(to -> send.block(starts[to], counts[to]));
        combine(receive, function);
    }

    private boolean sends(int from, int to) {
        if (kind.isToRoot() || kind == Collective.ALL_REDUCE) {
            return to == root;
        }
        return kind.isFromRoot() ? from == root : !kind.scans() || from <= to;
    }

    private void exchange(IntFunction<Items> blocks) {
        if (root < 0 || root >= comm.size()) {
            throw new MPIException("the root " + root + " is not one of " + comm.size() + " ranks");
        }
        Map<Integer, MemorySegment> outgoing = new HashMap<>();
        MemorySegment common =
                kind.scatters() ? null : MemorySegment.ofArray(blocks.apply(0).encode());
        for (int to = 0; to < comm.size(); to++) {
            if (sends(comm.rank(), to)) {
                outgoing.put(
                        to,
                        common != null
                                ? common
                                : MemorySegment.ofArray(blocks.apply(to).encode()));
            }
        }
        comm.sparseAllToAll(outgoing, incoming);
    }

    private void receive(int from, Items items) {
        MemorySegment bytes = incoming.remove(from);
        if (bytes == null) {
            throw new MPIException("rank " + from + " has called another collective, or named another root");
        }
        items.decode(new Items.Body(bytes.toArray(JAVA_BYTE)), null);
    }

    /** Works on copies in the order of the ranks, so the function may change its operands and need not commute. */
    private void combine(Items result, User_function function) {
        int count = result.count();
        Datatype type = result.type();
        Object target = result.buffer();
        if (result.objects() == 0 || target == null) {
            return;
        }
        int origin = type.reachBelow(count);
        Object sum = null;
        for (int rank = 0; rank < comm.size() && sends(rank, comm.rank()); rank++) {
            Object next = Array.newInstance(target.getClass().getComponentType(), origin + type.reachAbove(count));
            receive(rank, new Items(next, origin, count, type));
            if (sum != null) {
                function.Call(sum, origin, next, origin, count, type);
            }
            sum = next;
        }
        result.scatter(new Items(sum, origin, count, type).gather());
    }
}
