package mpi;

import static io.gatun.collectives.Collective.ALL_GATHER;
import static io.gatun.collectives.Collective.ALL_TO_ALL;
import static io.gatun.collectives.Collective.GATHER;
import static io.gatun.collectives.Collective.NEIGHBOR_ALL_GATHER;
import static io.gatun.collectives.Collective.NEIGHBOR_ALL_TO_ALL;
import static io.gatun.collectives.Collective.SCATTER;
import static mpi.Manner.BLOCKING;
import static mpi.Manner.NONBLOCKING;

import io.gatun.Communicator;
import io.gatun.bindings.linux.NoInline;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Collectives;
import io.gatun.core.GatunException;
import io.gatun.facade.JavaMemory;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** The collectives that move blocks of one size. Its thread rule is that of {@link Comm}. */
public abstract class CommEqualBlocks extends CommCollectives {
    CommEqualBlocks(@Nullable Communicator communicator, Errors errors) {
        super(communicator, errors);
    }

    /** Returns when every rank has called it. */
    public void barrier() throws MPIException {
        barrier(BLOCKING);
    }

    public Request iBarrier() throws MPIException {
        return barrier(NONBLOCKING);
    }

    /** Copies the root's buffer to every rank. */
    public void bcast(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        bcast(BLOCKING, buf, count, type, root);
    }

    public Request iBcast(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        return bcast(NONBLOCKING, buf, count, type, root);
    }

    public Request iBcast(@Nullable Buffer buf, int count, Datatype type, int root) throws MPIException {
        return iBcast((Object) buf, count, type, root);
    }

    /** Puts each rank's data into its block at the root. The other ranks' receive arguments are ignored. */
    public void gather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        move(BLOCKING, GATHER, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    }

    public Request iGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        return move(NONBLOCKING, GATHER, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    }

    public Request iGather(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        return iGather((Object) sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    }

    /** The root receives into {@code buf}, where its own block is already; the others send from it. */
    public void gather(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        move(BLOCKING, GATHER, isRoot(root) ? IN_PLACE : buf, count, type, buf, count, type, root);
    }

    public Request iGather(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        return move(NONBLOCKING, GATHER, isRoot(root) ? IN_PLACE : buf, count, type, buf, count, type, root);
    }

    public Request iGather(@Nullable Buffer buf, int count, Datatype type, int root) throws MPIException {
        return iGather((Object) buf, count, type, root);
    }

    /** Gives each rank its block of the root's data. The other ranks' send arguments are ignored. */
    public void scatter(
            @Nullable Object sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype,
            int root)
            throws MPIException {
        move(BLOCKING, SCATTER, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    }

    public Request iScatter(
            @Nullable Object sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype,
            int root)
            throws MPIException {
        return move(NONBLOCKING, SCATTER, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    }

    public Request iScatter(
            @Nullable Buffer sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            Datatype recvtype,
            int root)
            throws MPIException {
        return iScatter((Object) sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    }

    /** The root sends from {@code buf}, where its own block stays; the others receive into it. */
    public void scatter(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        move(BLOCKING, SCATTER, buf, count, type, isRoot(root) ? IN_PLACE : buf, count, type, root);
    }

    public Request iScatter(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        return move(NONBLOCKING, SCATTER, buf, count, type, isRoot(root) ? IN_PLACE : buf, count, type, root);
    }

    public Request iScatter(@Nullable Buffer buf, int count, Datatype type, int root) throws MPIException {
        return iScatter((Object) buf, count, type, root);
    }

    /** Puts each rank's data into its block at every rank. */
    public void allGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        move(BLOCKING, ALL_GATHER, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, NO_ROOT);
    }

    public Request iAllGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return move(NONBLOCKING, ALL_GATHER, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, NO_ROOT);
    }

    public Request iAllGather(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return iAllGather((Object) sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    }

    /** Each rank's own block is in {@code buf} already. */
    public void allGather(@Nullable Object buf, int count, Datatype type) throws MPIException {
        move(BLOCKING, ALL_GATHER, IN_PLACE, count, type, buf, count, type, NO_ROOT);
    }

    public Request iAllGather(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return move(NONBLOCKING, ALL_GATHER, IN_PLACE, count, type, buf, count, type, NO_ROOT);
    }

    public Request iAllGather(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iAllGather((Object) buf, count, type);
    }

    /** Sends block {@code j} of rank {@code i} to block {@code i} of rank {@code j}. */
    public void allToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        move(BLOCKING, ALL_TO_ALL, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, NO_ROOT);
    }

    public Request iAllToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return move(NONBLOCKING, ALL_TO_ALL, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, NO_ROOT);
    }

    public Request iAllToAll(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return iAllToAll((Object) sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    }

    /** Sends the same data to each neighbour in the topology, and gets a block from each. */
    public void neighborAllGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        move(BLOCKING, NEIGHBOR_ALL_GATHER, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, NO_ROOT);
    }

    public Request iNeighborAllGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return move(
                NONBLOCKING, NEIGHBOR_ALL_GATHER, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, NO_ROOT);
    }

    public Request iNeighborAllGather(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return iNeighborAllGather((Object) sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    }

    /** Sends a block to each neighbour in the topology, and gets a block from each. */
    public void neighborAllToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        move(BLOCKING, NEIGHBOR_ALL_TO_ALL, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, NO_ROOT);
    }

    public Request iNeighborAllToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return move(
                NONBLOCKING, NEIGHBOR_ALL_TO_ALL, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, NO_ROOT);
    }

    public Request iNeighborAllToAll(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return iNeighborAllToAll((Object) sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    }

    @NoInline
    private Request barrier(Manner manner) throws MPIException {
        try {
            return end(collectives(manner).barrier(), JavaMemory.NONE);
        } catch (GatunException e) {
            throw errors.raise(e);
        }
    }

    @NoInline
    private Request bcast(Manner manner, @Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        try {
            JavaMemory data = memory(isRoot(root) || isMember(root), buf);
            return end(collectives(manner).broadcast(data.segment(), 0, count, view(data, type), root), data);
        } catch (GatunException e) {
            throw errors.raise(e);
        }
    }

    @NoInline
    private Request move(
            Manner manner,
            Collective kind,
            @Nullable Object sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        try {
            Collectives<?> calls = collectives(manner);
            JavaMemory from = memory(kind == SCATTER ? isRoot(root) : isMember(root), sendbuf);
            JavaMemory to = memory(kind == GATHER ? isRoot(root) : isMember(root), recvbuf);
            var send = from.segment();
            var sent = view(from, sendtype);
            var receive = to.segment();
            var received = view(to, recvtype);
            Object result = switch (kind) {
                case GATHER -> calls.gather(send, 0, sendcount, sent, receive, 0, recvcount, received, root);
                case SCATTER -> calls.scatter(send, 0, sendcount, sent, receive, 0, recvcount, received, root);
                case ALL_GATHER -> calls.allGather(send, 0, sendcount, sent, receive, 0, recvcount, received);
                case ALL_TO_ALL -> calls.allToAll(send, 0, sendcount, sent, receive, 0, recvcount, received);
                case NEIGHBOR_ALL_GATHER ->
                    calls.neighborAllGather(neighbors(), send, 0, sendcount, sent, receive, 0, recvcount, received);
                default ->
                    calls.neighborAllToAll(neighbors(), send, 0, sendcount, sent, receive, 0, recvcount, received);
            };
            return end(result, to);
        } catch (GatunException e) {
            throw errors.raise(e);
        }
    }
}
