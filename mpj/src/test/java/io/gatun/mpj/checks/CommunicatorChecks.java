package io.gatun.mpj.checks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import mpi.Cartcomm;
import mpi.Comm;
import mpi.Graphcomm;
import mpi.Group;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;

class CommunicatorChecks extends Checks {
    public void groupsCombine() {
        Group all = world.Group();
        Group reversed = all.Range_incl(new int[][] {{last, 0, -1}});
        assertThat(reversed.Rank()).isEqualTo(last - rank);
        assertThat(Group.Compare(all, reversed)).isEqualTo(size == 1 ? MPI.IDENT : MPI.SIMILAR);
        assertThat(Group.Difference(all, reversed)).isSameAs(MPI.GROUP_EMPTY);
        Group rest = all.Excl(new int[] {0});
        assertThat(Group.Translate_ranks(all, new int[] {0, last}, rest)).containsExactly(MPI.UNDEFINED, last - 1);
        assertThat(Group.Union(rest, all).Rank()).isEqualTo(left);
        assertThat(Group.Intersection(all, rest).Size()).isEqualTo(last);
        refuses(() -> all.Incl(new int[] {size}), "rank " + size);
    }

    public void onlyMembersNeedToCreate() {
        Group first = world.Group().Incl(new int[] {0});
        if (rank == 0) {
            world.Create(first).Barrier();
        }
        Intracomm created = world.Create(first);
        assertThat(List.of(created.Rank(), created.Size(), created.Group().Size()))
                .containsExactly(rank == 0 ? 0 : -1, 1, 1);
        if (rank != 0) {
            refuses(created::Barrier, "not one of its members");
        }
    }

    public void splitsAndClonesCompare() {
        Intracomm clone = (Intracomm) world.clone();
        assertThat(List.of(Comm.Compare(clone, clone), Comm.Compare(world, clone)))
                .containsExactly(MPI.IDENT, MPI.CONGRUENT);
        Intracomm half = clone.Split(rank % 2 == 0 ? MPI.UNDEFINED : 0, -rank);
        assertThat(half.Size()).isEqualTo((size + 1 - rank % 2) / 2);
        assertThat(half.Rank()).isEqualTo(half.Size() - 1 - rank / 2);
        clone.Free();
        refuses(clone::Barrier, "freed");
        assertThat(world.Attr_get(MPI.IO)).isEqualTo(rank);
    }

    public void anIntercommunicatorCarriesObjects() {
        if (size == 1) {
            return;
        }
        Intracomm half = world.Split(rank % 2, rank);
        Intercomm inter =
                (Intercomm) world.Create_intercomm(half, 0, 1 - rank % 2, 5).clone();
        assertThat(inter.Remote_size() + inter.Group().Size()).isEqualTo(size);
        if (inter.Rank() < inter.Remote_size()) {
            Object[] value = {rank};
            inter.Sendrecv_replace(value, 0, 1, MPI.OBJECT, inter.Rank(), 0, inter.Rank(), 0);
            assertThat(value).containsExactly(rank ^ 1);
        }
        assertThat(inter.Merge(rank % 2 == 0).Rank()).isEqualTo(rank / 2 + (rank % 2 == 0 ? size / 2 : 0));
    }

    public void aGridEndsInTheNullProcess() {
        int[] dims = {0, 1};
        Cartcomm.Dims_create(size, dims);
        Cartcomm grid = (Cartcomm)
                world.Create_cart(dims, new boolean[] {false, true}, true).clone();
        assertThat(grid.Topo_test()).isEqualTo(MPI.CART);
        assertThat(grid.Get().coords).containsExactly(rank, 0);
        assertThat(grid.Shift(0, 1).rank_source).isEqualTo(rank == 0 ? MPI.PROC_NULL : rank - 1);
        assertThat(grid.Shift(1, 1).rank_dest).isEqualTo(rank);
        assertThat(grid.Rank(new int[] {last, 5})).isEqualTo(last);
        assertThat(grid.Sub(new boolean[] {false, true}).Size()).isEqualTo(1);
        assertThat(grid.Map(new int[] {1}, new boolean[1])).isEqualTo(rank == 0 ? 0 : MPI.UNDEFINED);
        refuses(() -> world.Create_cart(new int[] {size + 1}, new boolean[1], false), "does not fit");
    }

    public void aGraphHoldsTheFirstRanks() {
        Graphcomm graph = world.Create_graph(new int[] {1}, new int[] {0}, false);
        assertThat(graph == null).isEqualTo(rank > 0);
        if (graph != null) {
            assertThat(graph.Neighbours(0)).containsExactly(0);
            assertThat(graph.Get().index).containsExactly(1);
            assertThat(graph.Topo_test()).isEqualTo(MPI.GRAPH);
        }
    }
}
