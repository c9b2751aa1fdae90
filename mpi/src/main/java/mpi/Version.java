package mpi;

/** The version of the MPI standard that this library follows. Immutable. */
public final class Version {
    Version() {}

    public int getVersion() {
        return MPI.VERSION;
    }

    public int getSubVersion() {
        return MPI.SUBVERSION;
    }
}
