package mpi;

import io.gatun.Communicator;
import io.gatun.core.GatunException;
import io.gatun.facade.JavaMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that move data. Displacements count extents of the datatype, from the offset on. Its thread rule is
 * that of {@link Comm}.
 */
public abstract class IntracommExchanges extends Comm {
    private enum Pattern {
        GATHER,
        SCATTER,
        ALL_GATHER,
        ALL_TO_ALL
    }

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
            if (Items.isParcel(buf, type)) {
                new ParcelCollectives(communicator()).broadcast(new Items(buf, offset, count, type), root);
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
        exchange(Pattern.GATHER, root);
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
        exchange(Pattern.GATHER, root);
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
        exchange(Pattern.SCATTER, root);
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
        exchange(Pattern.SCATTER, root);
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
        exchange(Pattern.ALL_GATHER, 0);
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
        exchange(Pattern.ALL_GATHER, 0);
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
        exchange(Pattern.ALL_TO_ALL, 0);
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
        exchange(Pattern.ALL_TO_ALL, 0);
    }

    private void exchange(Pattern pattern, int root) {
        try {
            Communicator comm = communicator();
            boolean scatters = pattern == Pattern.SCATTER || pattern == Pattern.ALL_TO_ALL;
            if (comm.rank() != root && pattern == Pattern.GATHER) {
                in.clear();
            } else if (comm.rank() != root && pattern == Pattern.SCATTER) {
                out.clear();
            }
            if (out.isParcel() || in.isParcel()) {
                exchangeParcels(new ParcelCollectives(comm), pattern, root);
                return;
            }
            out.keepApartFrom(in, scatters);
            out.open(scatters ? comm.size() : 1);
            in.open(pattern == Pattern.SCATTER ? 1 : comm.size());
            exchangeArrays(comm, pattern, root);
            in.copyBack();
        } catch (GatunException e) {
            throw new MPIException(e);
        } finally {
            out.clear();
            in.clear();
        }
    }

    private void exchangeArrays(Communicator comm, Pattern pattern, int root) {
        MemorySegment send = out.segment();
        MemorySegment receive = in.segment();
        long from = out.start();
        long to = in.start();
        var sent = out.layout();
        var received = in.layout();
        if (out.isUneven() || in.isUneven()) {
            switch (pattern) {
                case GATHER -> comm.gather(send, from, out.count(), sent, receive, to, in.blocks(), root);
                case SCATTER -> comm.scatter(send, from, out.blocks(), receive, to, in.count(), received, root);
                case ALL_GATHER -> comm.allGather(send, from, out.count(), sent, receive, to, in.blocks());
                case ALL_TO_ALL -> comm.allToAll(send, from, out.blocks(), receive, to, in.blocks());
            }
        } else {
            switch (pattern) {
                case GATHER -> comm.gather(send, from, out.count(), sent, receive, to, in.count(), received, root);
                case SCATTER -> comm.scatter(send, from, out.count(), sent, receive, to, in.count(), received, root);
                case ALL_GATHER -> comm.allGather(send, from, out.count(), sent, receive, to, in.count(), received);
                case ALL_TO_ALL -> comm.allToAll(send, from, out.count(), sent, receive, to, in.count(), received);
            }
        }
    }

    private void exchangeParcels(ParcelCollectives parcels, Pattern pattern, int root) {
        switch (pattern) {
            case GATHER -> parcels.gather(out.block(0), in::block, root);
            case SCATTER -> parcels.scatter(out::block, in.block(0), root);
            case ALL_GATHER -> parcels.allGather(out.block(0), in::block);
            case ALL_TO_ALL -> parcels.allToAll(out::block, in::block);
        }
    }
}
