package mpi;

/** The function of {@link MPI#MINLOC}; the lower index breaks a tie. Thread-safe. */
public final class Minloc extends User_function {
    public Minloc() {}

    @Override
    public void Call(Object invec, int inoffset, Object inoutvec, int inoutoffset, int count, Datatype datatype) {
        Pairs.keepBest(-1, invec, inoffset, inoutvec, inoutoffset, count, datatype);
    }
}
