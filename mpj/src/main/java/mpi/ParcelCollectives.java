package mpi;

import static io.gatun.core.data.Datatype.PACKED;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.gatun.Communicator;
import io.gatun.facade.JavaMemory;
import io.gatun.mpj.Rows;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntFunction;

/** One collective on objects or packed buffers. No receiver knows their lengths, so most are sparse all-to-alls. */
final class ParcelCollectives {
    /** From this length on, a broadcast of its own costs a row less than two more copies. */
    private static final int LONG_ROW_BYTES = 256 * 1024;

    private final Communicator comm;
    private final Map<Integer, MemorySegment> outgoing = new HashMap<>();
    private final Map<Integer, MemorySegment> incoming = new HashMap<>();

    ParcelCollectives(Communicator comm) {
        this.comm = comm;
    }

    void broadcast(Items items, int root) {
        boolean sends = comm.rank() == root;
        Rows rows = sends ? items.rows(LONG_ROW_BYTES) : null;
        byte[] sent = !sends ? new byte[0] : rows != null ? rows.table() : items.encodeOther();
        // A table's length goes as a negative number.
        int length = comm.broadcast(rows != null ? -sent.length : sent.length, root);
        byte[] bytes = sends ? sent : new byte[Math.abs(length)];
        comm.broadcast(MemorySegment.ofArray(bytes), root);
        if (length >= 0) {
            if (!sends) {
                items.decode(bytes);
            }
            return;
        }
        rows = rows != null ? rows : Rows.read(bytes);
        for (JavaMemory row : rows.longRows()) {
            comm.broadcast(row.segment(), 0, row.segment().byteSize(), PACKED, root);
        }
        if (!sends) {
            items.place(rows.objects());
        }
    }

    void gather(Items send, IntFunction<Items> receive, int root) {
        sendTo(checked(root), root + 1, send);
        if (comm.rank() == root) {
            receiveAll(receive);
        }
    }

    void scatter(IntFunction<Items> send, Items receive, int root) {
        if (comm.rank() == checked(root)) {
            sendEach(send);
        } else {
            comm.sparseAllToAll(outgoing, incoming);
        }
        receive(root, receive);
    }

    void allGather(Items send, IntFunction<Items> receive) {
        sendTo(0, comm.size(), send);
        receiveAll(receive);
    }

    void allToAll(IntFunction<Items> send, IntFunction<Items> receive) {
        sendEach(send);
        receiveAll(receive);
    }

    void reduce(Items send, Items receive, User_function function, int root) {
        sendTo(checked(root), root + 1, send);
        if (comm.rank() == root) {
            combine(comm.size(), receive, function);
        }
    }

    void scan(Items send, Items receive, User_function function) {
        sendTo(comm.rank(), comm.size(), send);
        combine(comm.rank() + 1, receive, function);
    }

    void reduceScatter(Items send, int[] counts, Items receive, User_function function) {
        long[] starts = new long[counts.length];
        for (int i = 1; i < starts.length; i++) {
            starts[i] = starts[i - 1] + counts[i - 1];
        }
        sendEach(rank -> send.block(starts[rank], counts[rank]));
        combine(comm.size(), receive, function);
    }

    private int checked(int root) {
        if (root < 0 || root >= comm.size()) {
            throw new MPIException("the root " + root + " is not one of " + comm.size() + " ranks");
        }
        return root;
    }

    private void sendTo(int firstRank, int endRank, Items items) {
        MemorySegment bytes = MemorySegment.ofArray(items.encode());
        for (int rank = firstRank; rank < endRank; rank++) {
            outgoing.put(rank, bytes);
        }
        comm.sparseAllToAll(outgoing, incoming);
    }

    private void sendEach(IntFunction<Items> blocks) {
        for (int rank = 0; rank < comm.size(); rank++) {
            outgoing.put(rank, MemorySegment.ofArray(blocks.apply(rank).encode()));
        }
        comm.sparseAllToAll(outgoing, incoming);
    }

    private void receiveAll(IntFunction<Items> blocks) {
        for (int rank = 0; rank < comm.size(); rank++) {
            receive(rank, blocks.apply(rank));
        }
    }

    private void receive(int from, Items items) {
        MemorySegment bytes = incoming.remove(from);
        if (bytes == null) {
            throw new MPIException("rank " + from + " has called another collective, or named another root");
        }
        items.decode(bytes.toArray(JAVA_BYTE));
    }

    /** Works on copies in the order of the ranks, so the function may change its operands and need not commute. */
    private void combine(int ranks, Items result, User_function function) {
        int count = result.count();
        Datatype type = result.type();
        Object target = result.buffer();
        if (result.objects() == 0 || target == null) {
            return;
        }
        int origin = type.reachBelow(count);
        Object sum = null;
        for (int rank = 0; rank < ranks; rank++) {
            Object next = Array.newInstance(target.getClass().getComponentType(), origin + type.reachAbove(count));
            receive(rank, new Items(next, origin, count, type));
            if (sum != null) {
                function.Call(sum, origin, next, origin, count, type);
            }
            sum = next;
        }
        Buffers.scatter(Buffers.gather(sum, origin, count, type), target, result.offset(), count, type);
    }
}
