package mpi;

import io.gatun.Communicator;
import io.gatun.collectives.Collective;
import io.gatun.core.GatunException;
import io.gatun.facade.JavaMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that move data. Displacements count extents of the datatype, from the offset on. Its thread rule is
 * that of {@link Comm}.
 */
public abstract class IntracommExchanges extends Comm {

    private final Side out = new Side();
    private final Side in = new Side();

    IntracommExchanges(@Nullable Communicator communicator) {
        super(communicator);
    }

    public void Barrier() {
        try {
            communicator().barrier();
        } catch (GatunException e) {
            throw new MPIException(e);
        }
    }

    public void Bcast(@Nullable Object buf, int offset, int count, Datatype type, int root) {
        try {
            if (Items.isEncoded(buf, type)) {
                new EncodedCollectives(communicator(), Collective.BROADCAST, root)
                        .broadcast(new Items(buf, offset, count, type));
            } else {
                JavaMemory memory = Buffers.memory(buf, offset, count, type);
                communicator()
                        .broadcast(memory.segment(), Buffers.start(memory, offset, type), count, type.layout, root);
                memory.copyBack();
            }
        } catch (GatunException e) {
            throw new MPIException(e);
        }
    }

    public void Gather(
            @Nullable Object sendbuf,
            int sendoffset,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvoffset,
            int recvcount,
            Datatype recvtype,
            int root) {
        out.set(sendbuf, sendoffset, sendcount, sendtype);
        in.set(recvbuf, recvoffset, recvcount, recvtype);
        exchange(Collective.GATHER, root);
    }

    public void Gatherv(
            @Nullable Object sendbuf,
            int sendoffset,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvoffset,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype,
            int root) {
        out.set(sendbuf, sendoffset, sendcount, sendtype);
        in.set(recvbuf, recvoffset, recvcounts, rdispls, recvtype);
        exchange(Collective.GATHER, root);
    }

    public void Scatter(
            @Nullable Object sendbuf,
            int sendoffset,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvoffset,
            int recvcount,
            Datatype recvtype,
            int root) {
        out.set(sendbuf, sendoffset, sendcount, sendtype);
        in.set(recvbuf, recvoffset, recvcount, recvtype);
        exchange(Collective.SCATTER, root);
    }

    public void Scatterv(
            @Nullable Object sendbuf,
            int sendoffset,
            int[] sendcounts,
            int[] sdispls,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvoffset,
            int recvcount,
            Datatype recvtype,
            int root) {
        out.set(sendbuf, sendoffset, sendcounts, sdispls, sendtype);
        in.set(recvbuf, recvoffset, recvcount, recvtype);
        exchange(Collective.SCATTER, root);
    }

    public void Allgather(
            @Nullable Object sendbuf,
            int sendoffset,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvoffset,
            int recvcount,
            Datatype recvtype) {
        out.set(sendbuf, sendoffset, sendcount, sendtype);
        in.set(recvbuf, recvoffset, recvcount, recvtype);
        exchange(Collective.ALL_GATHER, 0);
    }

    public void Allgatherv(
            @Nullable Object sendbuf,
            int sendoffset,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvoffset,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype) {
        out.set(sendbuf, sendoffset, sendcount, sendtype);
        in.set(recvbuf, recvoffset, recvcounts, rdispls, recvtype);
        exchange(Collective.ALL_GATHER, 0);
    }

    public void Alltoall(
            @Nullable Object sendbuf,
            int sendoffset,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvoffset,
            int recvcount,
            Datatype recvtype) {
        out.set(sendbuf, sendoffset, sendcount, sendtype);
        in.set(recvbuf, recvoffset, recvcount, recvtype);
        exchange(Collective.ALL_TO_ALL, 0);
    }

    public void Alltoallv(
            @Nullable Object sendbuf,
            int sendoffset,
            int[] sendcounts,
            int[] sdispls,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvoffset,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype) {
        out.set(sendbuf, sendoffset, sendcounts, sdispls, sendtype);
        in.set(recvbuf, recvoffset, recvcounts, rdispls, recvtype);
        exchange(Collective.ALL_TO_ALL, 0);
    }

    private void exchange(Collective kind, int root) {
        try {
            Communicator comm = communicator();
            if (comm.rank() != root && kind.isToRoot()) {
                in.clear();
            } else if (comm.rank() != root && kind.isFromRoot()) {
                out.clear();
            }
            if (out.isEncoded() || in.isEncoded()) {
                new EncodedCollectives(comm, kind, root).move(out, in);
                return;
            }
            out.keepApartFrom(in, kind.scatters());
            out.open(kind.scatters() ? comm.size() : 1);
            in.open(kind.gathers() ? comm.size() : 1);
            exchangeArrays(comm, kind, root);
            in.memory.copyBack();
        } catch (GatunException e) {
            throw new MPIException(e);
        } finally {
            out.clear();
            in.clear();
        }
    }

    private void exchangeArrays(Communicator comm, Collective kind, int root) {
        MemorySegment send = out.memory.segment();
        MemorySegment receive = in.memory.segment();
        long from = out.start();
        long to = in.start();
        var sent = out.type().layout;
        var received = in.type().layout;
        if (out.uneven || in.uneven) {
            switch (kind) {
                case GATHER -> comm.gather(send, from, out.count, sent, receive, to, in.blocks(), root);
                case SCATTER -> comm.scatter(send, from, out.blocks(), receive, to, in.count, received, root);
                case ALL_GATHER -> comm.allGather(send, from, out.count, sent, receive, to, in.blocks());
                default -> comm.allToAll(send, from, out.blocks(), receive, to, in.blocks());
            }
        } else {
            switch (kind) {
                case GATHER -> comm.gather(send, from, out.count, sent, receive, to, in.count, received, root);
                case SCATTER -> comm.scatter(send, from, out.count, sent, receive, to, in.count, received, root);
                case ALL_GATHER -> comm.allGather(send, from, out.count, sent, receive, to, in.count, received);
                default -> comm.allToAll(send, from, out.count, sent, receive, to, in.count, received);
            }
        }
    }
}
