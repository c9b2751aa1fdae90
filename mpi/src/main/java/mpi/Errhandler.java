package mpi;

/** What a failed call does: see {@link MPI#ERRORS_ARE_FATAL} and {@link MPI#ERRORS_RETURN}. Immutable. */
public final class Errhandler {
    Errhandler() {}
}
