package io.gatun.launcher.programs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/**
 * Rank 1 sends with the wrong tag, and all wait. The first argument is the thread level. If there is a second, a thread of
 * rank 1 sends the right message once that file exists.
 */
public final class Stuck {
    private Stuck() {}

    public static void main(String[] args) throws MPIException {
        MPI.InitThread(args, Integer.parseInt(args[0]));
        Intracomm world = MPI.COMM_WORLD;
        int rank = world.getRank();
        if (rank == 0) {
            world.probe(1, 8);
            System.out.println(ProcessHandle.current().pid());
            world.recv(new int[1], 1, MPI.INT, 1, 7);
        } else if (rank == 1) {
            world.send(new int[2], 2, MPI.INT, 0, 8);
            if (args.length > 1) {
                Thread.ofPlatform().start(() -> rescue(Path.of(args[1])));
            }
            world.recv(new int[1], 1, MPI.INT, 0, 6);
        }
        if (rank == 0) {
            world.send(new int[1], 1, MPI.INT, 1, 6);
        }
        MPI.Finalize();
    }

    private static void rescue(Path cue) {
        try {
            while (!Files.exists(cue)) {
                Thread.sleep(20);
            }
            Files.delete(cue);
            MPI.COMM_WORLD.send(new int[1], 1, MPI.INT, 0, 7);
        } catch (IOException | InterruptedException | MPIException e) {
            throw new IllegalStateException(e);
        }
    }
}
