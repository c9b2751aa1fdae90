package mpi;

import static mpi.MPIException.ifNull;
import static mpi.MPIException.wrapping;

import io.gatun.Communicator;
import io.gatun.facade.ThisProcess;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A group of ranks that exchange messages. A buffer is an array, an offset into it, and a count of items of a {@link
 * Datatype}. Any thread may send or receive at any time; collectives, and the calls that make communicators, come from
 * one thread at a time, in the same order on all ranks.
 */
public class Comm extends CommMessages {
    /** The ranks that messages go to. */
    public Group group = MPI.GROUP_NULL;

    private final Map<Integer, Integer> attributes = new ConcurrentHashMap<>();
    private @Nullable Communicator communicator;
    private Group local = MPI.GROUP_NULL;
    private int rank = MPI.UNDEFINED;

    /** Without a communicator, a handle in which this process has no rank. */
    Comm(@Nullable Communicator communicator) {
        bind(communicator);
    }

    final void bind(@Nullable Communicator bound) {
        communicator = bound;
        if (bound != null) {
            group = new Group(bound.remoteGroup());
            local = bound.isInter() ? new Group(bound.group()) : group;
            rank = bound.rank();
            attributes.putAll(
                    Map.of(MPI.TAG_UB, Envelope.TAG_UPPER_BOUND, MPI.HOST, MPI.PROC_NULL, MPI.IO, bound.rank()));
        }
    }

    /** Makes this the handle of a group that this process is not in. */
    final void standOutside(Group members) {
        group = members;
        local = members;
    }

    @Override
    final Communicator communicator() {
        Communicator bound = communicator;
        if (bound == null) {
            Job _ = Job.running();
            throw new MPIException("the communicator is null or freed, or this process is not one of its members");
        }
        return bound;
    }

    /** Programs ask for the size and the rank after {@link MPI#Finalize()} too. */
    public int Size() {
        return Group().Size();
    }

    public int Rank() {
        return rank >= 0 ? rank : Group().Rank();
    }

    public Group Group() {
        if (local.equals(MPI.GROUP_NULL)) {
            Communicator _ = communicator();
        }
        return local;
    }

    /** Whether this process cannot communicate here. */
    public boolean Is_null() {
        return communicator == null;
    }

    public boolean Test_inter() {
        return communicator().isInter();
    }

    /** {@link MPI#IDENT}, {@link MPI#CONGRUENT}, {@link MPI#SIMILAR} or {@link MPI#UNEQUAL}. */
    public static int Compare(Comm comm1, Comm comm2) {
        Communicator one = ifNull(comm1, "the communicator").communicator();
        Communicator other = ifNull(comm2, "the communicator").communicator();
        int groups = Math.max(
                Group.compare(one.group(), other.group()), Group.compare(one.remoteGroup(), other.remoteGroup()));
        return groups != MPI.IDENT || one.equals(other) ? groups : MPI.CONGRUENT;
    }

    /** What is in flight still ends. The predefined communicators stay. */
    public void Free() {
        Communicator bound = communicator;
        if (bound != null && !equals(MPI.COMM_WORLD) && !equals(MPI.COMM_SELF)) {
            communicator = null;
            bound.close();
        }
    }

    /** Joins {@code local_comm} with another group. The two leaders talk over this communicator, with {@code tag}. */
    public Intercomm Create_intercomm(Comm local_comm, int local_leader, int remote_leader, int tag) {
        Communicator own = ifNull(local_comm, "the local communicator").communicator();
        return new Intercomm(
                wrapping(() -> own.createInter(local_leader, communicator, remote_leader, Envelope.sentTag(tag))));
    }

    /** The value of {@link MPI#TAG_UB}, {@link MPI#HOST} or {@link MPI#IO}. */
    public Object Attr_get(int keyval) {
        return ifNull(attributes.get(keyval), "the attribute " + keyval);
    }

    public void Attr_delete(int keyval) {
        attributes.remove(keyval);
    }

    /** {@link MPI#CART}, {@link MPI#GRAPH} or {@link MPI#UNDEFINED}. */
    public int Topo_test() {
        return MPI.UNDEFINED;
    }

    /** Ends every rank of the job, with this exit status. */
    public void Abort(int errorcode) {
        ThisProcess.abort(Job.running().gatun(), errorcode, "the program called Abort(" + errorcode + ")", null);
    }

    /** The same ranks, with messages and collectives of their own. All ranks call it. */
    @Override
    public Object clone() {
        return wrap(wrapping(communicator()::duplicate));
    }

    /** A handle of this class, and with this topology, for another communicator. */
    Comm wrap(Communicator duplicate) {
        return new Comm(duplicate);
    }
}
