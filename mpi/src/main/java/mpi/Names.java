package mpi;

/** The names of communicators, datatypes and windows. */
final class Names {
    private Names() {}

    /** Cuts a name to the length that MPI keeps. */
    static String kept(String name) {
        int length = Failure.required(name, MPI.ERR_ARG, "the name").length();
        return name.substring(0, Math.min(length, MPI.MAX_OBJECT_NAME - 1));
    }
}
