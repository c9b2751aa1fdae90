package mpi;

import io.gatun.Communicator;

/** Joins two groups: sources and destinations are ranks of the other one. See {@link Comm} for the rules on threads. */
public final class Intercomm extends Comm {
    Intercomm(Communicator communicator) {
        super(communicator);
    }

    @Override
    Comm wrap(Communicator duplicate) {
        return new Intercomm(duplicate);
    }

    public int Remote_size() {
        return group.Size();
    }

    public Group Remote_group() {
        return group;
    }

    /** One communicator of both groups. If just one of them passes {@code high}, its ranks come last. */
    public Intracomm Merge(boolean high) {
        return new Intracomm(MPIException.wrapping(() -> communicator().merge(high)));
    }
}
