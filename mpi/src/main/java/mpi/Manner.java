package mpi;

/** Whether a collective ends before its method returns. */
enum Manner {
    BLOCKING,
    NONBLOCKING
}
