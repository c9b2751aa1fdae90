package mpi;

/** What a failed call does: see {@link MPI#ERRORS_ARE_FATAL} and {@link MPI#ERRORS_RETURN}. Immutable. */
public final class Errhandler {
    private final boolean endsJob;

    Errhandler(boolean endsJob) {
        this.endsJob = endsJob;
    }

    boolean endsJob() {
        return endsJob;
    }
}
