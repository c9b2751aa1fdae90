package io.gatun.mpj.checks;

import static io.gatun.mpj.checks.Checks.refuses;
import static org.assertj.core.api.Assertions.assertThat;

import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import mpi.Request;

/** Three ranks, of which the last dies while the others wait for a message from any rank. */
final class Survivors {
    private Survivors() {}

    public static void main(String[] args) {
        MPI.Init(args);
        Intracomm world = MPI.COMM_WORLD;
        int rank = world.Rank();
        Intracomm survivors = world.Split(rank / 2, 0);
        if (rank == 2) {
            world.Recv(new int[1], 0, 1, MPI.INT, 0, 2);
            world.Recv(new int[1], 0, 1, MPI.INT, 1, 2);
            System.out.println("passed");
            Runtime.getRuntime().halt(0);
        }
        Object[] sent = {new int[] {5}, new String[] {"five"}};
        Object[] got = {new int[1], new String[1]};
        Datatype[] types = {MPI.INT, MPI.OBJECT};
        Request never = world.Irecv(new int[1], 0, 1, MPI.INT, 1 - rank, 2);
        Request[] wildcards = new Request[types.length];
        for (int i = 0; i < types.length; i++) {
            wildcards[i] = world.Irecv(got[i], 0, 1, types[i], MPI.ANY_SOURCE, i);
        }
        world.Send(new int[1], 0, 1, MPI.INT, 2, 2);
        for (Request wildcard : wildcards) {
            Request[] both = {never, wildcard};
            refuses(() -> Request.Waitall(both), "rank 2");
            refuses(() -> Request.Testall(both), "rank 2");
            refuses(() -> Request.Waitany(both), "rank 2");
            refuses(wildcard::Test, "rank 2");
            refuses(wildcard::Wait, "rank 2");
            assertThat(both).noneMatch(Request::Is_null);
        }
        survivors.Barrier();
        for (int i = 0; i < types.length; i++) {
            world.Ssend(sent[i], 0, 1, types[i], 1 - rank, i);
        }
        survivors.Barrier();
        Request.Waitall(wildcards);
        assertThat(got).isEqualTo(sent);
        refuses(MPI::Finalize, "rank 2");
        System.out.println("passed");
    }
}
