package mpi;

/** As in MPJ Express, the handler changes nothing: every failure is an {@link MPIException}. Immutable. */
public final class Errhandler {
    Errhandler() {}
}
