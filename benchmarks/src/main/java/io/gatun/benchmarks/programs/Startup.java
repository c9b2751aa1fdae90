package io.gatun.benchmarks.programs;

import mpi.MPI;
import mpi.MPIException;

/** The shortest job: start, barrier, exit. */
public final class Startup {
    private Startup() {}

    public static void main(String[] args) throws MPIException {
        MPI.Init(args);
        MPI.COMM_WORLD.barrier();
        MPI.Finalize();
    }
}
