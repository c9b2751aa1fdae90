package mpi;

import io.gatun.Communicator;
import io.gatun.collectives.Blocks;
import io.gatun.collectives.Collective;
import io.gatun.core.GatunException;
import io.gatun.facade.Arguments;
import io.gatun.facade.BlocksCache;
import io.gatun.facade.JavaMemory;
import io.gatun.mpj.Element;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that combine data. One array may be both the input and the result. Its thread rule is that of {@link
 * Comm}.
 */
public abstract class IntracommReductions extends IntracommExchanges {
    private final BlocksCache scattered = new BlocksCache();

    IntracommReductions(@Nullable Communicator communicator) {
        super(communicator);
    }

    /** Only the root's {@code recvbuf} is written. */
    public void Reduce(
            @Nullable Object sendbuf,
            int sendoffset,
            @Nullable Object recvbuf,
            int recvoffset,
            int count,
            Datatype datatype,
            Op op,
            int root) {
        Object result = Rank() == root ? recvbuf : null;
        reduce(Collective.REDUCE, sendbuf, sendoffset, result, recvoffset, count, datatype, op, root);
    }

    public void Allreduce(
            @Nullable Object sendbuf,
            int sendoffset,
            @Nullable Object recvbuf,
            int recvoffset,
            int count,
            Datatype datatype,
            Op op) {
        reduce(Collective.ALL_REDUCE, sendbuf, sendoffset, recvbuf, recvoffset, count, datatype, op, 0);
    }

    public void Scan(
            @Nullable Object sendbuf,
            int sendoffset,
            @Nullable Object recvbuf,
            int recvoffset,
            int count,
            Datatype datatype,
            Op op) {
        reduce(Collective.SCAN, sendbuf, sendoffset, recvbuf, recvoffset, count, datatype, op, 0);
    }

    public void Reduce_scatter(
            @Nullable Object sendbuf,
            int sendoffset,
            @Nullable Object recvbuf,
            int recvoffset,
            int[] recvcounts,
            Datatype datatype,
            Op op) {
        var builtIn = MPIException.ifNull(op, "the operation").builtIn;
        try {
            int[] counts = Arguments.first(recvcounts, communicator().size(), "counts");
            int count = counts[Rank()];
            if (Datatype.given(datatype).element == Element.OBJECT) {
                Items send = new Items(sendbuf, sendoffset, 0, datatype);
                new EncodedCollectives(communicator(), Collective.REDUCE_SCATTER, 0)
                        .reduceScatter(
                                send,
                                counts,
                                new Items(recvbuf, recvoffset, count, datatype),
                                op.functionFor(datatype));
                return;
            }
            JavaMemory in = Buffers.whole(Buffers.apart(sendbuf, recvbuf), datatype);
            JavaMemory out = Buffers.memory(recvbuf, recvoffset, count, datatype);
            Blocks blocks = scattered.of(counts, null, datatype.layout);
            communicator()
                    .reduceScatter(
                            in.segment(),
                            Buffers.start(in, sendoffset, datatype),
                            blocks,
                            out.segment(),
                            Buffers.start(out, recvoffset, datatype),
                            datatype.layout,
                            builtIn != null ? builtIn : op.boundTo(datatype, 1).op());
            out.copyBack();
        } catch (GatunException e) {
            throw new MPIException(e);
        }
    }

    private void reduce(
            Collective kind,
            @Nullable Object sendbuf,
            int sendoffset,
            @Nullable Object recvbuf,
            int recvoffset,
            int count,
            Datatype type,
            Op op,
            int root) {
        var operation = MPIException.ifNull(op, "the operation").builtIn;
        try {
            if (Datatype.given(type).element == Element.OBJECT) {
                Items send = new Items(sendbuf, sendoffset, count, type);
                new EncodedCollectives(communicator(), kind, root)
                        .reduce(send, new Items(recvbuf, recvoffset, count, type), op.functionFor(type));
                return;
            }
            var layout = type.layout;
            int elements = count;
            if (operation == null) {
                Op.Bound bound = op.boundTo(type, count);
                operation = bound.op();
                layout = bound.layout();
                elements = Math.min(count, 1);
            }
            JavaMemory out = recvbuf == null ? JavaMemory.NONE : Buffers.memory(recvbuf, recvoffset, count, type);
            JavaMemory in = Buffers.areSame(sendbuf, recvbuf)
                    ? input(sendbuf, sendoffset, recvoffset, count, type)
                    : Buffers.memory(sendbuf, sendoffset, count, type);
            MemorySegment send = in.segment();
            long from = Buffers.start(in, sendoffset, type);
            long to = Buffers.start(out, recvoffset, type);
            if (kind == Collective.ALL_REDUCE) {
                communicator().allReduce(send, from, layout, out.segment(), to, layout, elements, operation);
            } else if (kind == Collective.REDUCE) {
                communicator().reduce(send, from, layout, out.segment(), to, layout, elements, operation, root);
            } else {
                communicator().scan(send, from, layout, out.segment(), to, layout, elements, operation);
            }
            out.copyBack();
        } catch (GatunException e) {
            throw new MPIException(e);
        }
    }

    /** The input of a reduction whose result goes to the same array. */
    private static JavaMemory input(@Nullable Object array, int offset, int resultOffset, int count, Datatype type) {
        if (offset == resultOffset) {
            return JavaMemory.IN_PLACE;
        }
        boolean overlaps =
                Math.abs((long) offset - resultOffset) < (long) type.reachBelow(count) + type.reachAbove(count);
        return Buffers.memory(overlaps ? Buffers.apart(array, array) : array, offset, count, type);
    }
}
