package mpi;

import io.gatun.Communicator;
import org.jspecify.annotations.Nullable;

/**
 * A communicator between two groups, in which sources, destinations and roots are ranks of the other group. A root
 * itself passes {@link MPI#ROOT}, and the rest of its group {@link MPI#PROC_NULL}. See {@link Comm} for threads.
 */
public final class Intercomm extends Comm {
    Intercomm(@Nullable Communicator communicator, Errors errors) {
        super(communicator, errors);
    }

    @Override
    Intercomm wrap(Communicator communicator) {
        return new Intercomm(communicator, inheritedErrors());
    }

    @Override
    public Intercomm clone() {
        return Clones.of(this::dup);
    }

    @Override
    public Intercomm dup() throws MPIException {
        return (Intercomm) super.dup();
    }

    @Override
    public Intercomm iDup() throws MPIException {
        return (Intercomm) super.iDup();
    }

    @Override
    public Intercomm dupWithInfo(Info info) throws MPIException {
        return (Intercomm) super.dupWithInfo(info);
    }

    /** The intercommunicator to the group that spawned this job. It is null if none did, and once it has been freed. */
    public static Intercomm getParent() throws MPIException {
        return Errors.WORLD.call(OtherJobs::parent);
    }

    public int getRemoteSize() throws MPIException {
        return errors.call(this::peerCount);
    }

    public Group getRemoteGroup() throws MPIException {
        return new Group(errors.call(() -> channel().remoteGroup()));
    }

    /** One communicator of both groups. If just one of them passes {@code high}, its ranks come last. */
    public Intracomm merge(boolean high) throws MPIException {
        return new Intracomm(errors.call(() -> communicator().merge(high)), inheritedErrors());
    }
}
