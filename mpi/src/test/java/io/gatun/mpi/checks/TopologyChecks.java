package io.gatun.mpi.checks;

import static io.gatun.mpi.checks.Form.read;
import static mpi.MPI.INT;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import mpi.CartComm;
import mpi.DistGraphNeighbors;
import mpi.GraphComm;
import mpi.MPI;
import mpi.MPIException;

final class TopologyChecks extends Checks {
    TopologyChecks() throws MPIException {}

    /** With one or two ranks both neighbours are the same rank, and what goes up must still arrive from below. */
    public void neighboursOnACylinder() throws Exception {
        CartComm cylinder = world.createCart(new int[] {size, 1}, new boolean[] {true, false}, true)
                .dup();
        assertThat(cylinder.getTopology()).isEqualTo(MPI.CART);
        assertThat(List.of(
                        cylinder.shift(0, 1).getRankSource(),
                        cylinder.shift(1, 1).getRankDest()))
                .containsExactly(previous, MPI.PROC_NULL);
        int[] ones = {1, 1, 1, 1};
        int[] backwards = {3, 2, 1, 0};
        Form.forEach(rank, form -> {
            Object got = form.blank(4);
            form.call(cylinder, "neighborAllGather", form.of(rank), 1, INT, got, 1, INT);
            assertThat(read(got)).containsExactly(previous, next, -1, -1);
            form.call(cylinder, "neighborAllToAll", form.of(100 + rank, 200 + rank, 0, 0), 1, INT, got, 1, INT);
            assertThat(read(got)).containsExactly(200 + previous, 100 + next, -1, -1);

            got = form.blank(4);
            form.call(cylinder, "neighborAllGatherv", form.of(rank), 1, INT, got, ones, backwards, INT);
            assertThat(read(got)).containsExactly(-1, -1, next, previous);
            form.call(
                    cylinder,
                    "neighborAllToAllv",
                    form.of(0, 0, 200 + rank, 100 + rank),
                    ones,
                    backwards,
                    INT,
                    got,
                    ones,
                    backwards,
                    INT);
            assertThat(read(got)).containsExactly(-1, -1, 100 + next, 200 + previous);
        });
    }

    public void gridsSplitIntoRows() throws MPIException {
        int[] dims = new int[2];
        int used = Math.max(1, size - 1);
        CartComm.createDims(used, dims);
        CartComm grid = world.createCart(dims, new boolean[2], false);
        assertThat(grid.isNull()).isEqualTo(rank >= used);
        if (!grid.isNull()) {
            CartComm row = grid.sub(new boolean[] {false, true});
            assertThat(List.of(row.getSize(), row.getRank())).containsExactly(dims[1], grid.getCoords(rank)[1]);
            assertThat(row.getTopo().getDimCount()).isOne();
            row.barrier();
            assertThat(grid.getRank(grid.getCoords(rank))).isEqualTo(rank);
            assertThat(grid.map(new int[] {1}, new boolean[1])).isEqualTo(rank == 0 ? 0 : MPI.UNDEFINED);
        }
        assertFails(MPI.ERR_DIMS, () -> CartComm.createDims(7, new int[] {2, 0}));
        assertFails(MPI.ERR_ARG, () -> world.createCart(new int[] {size + 1}, new boolean[1], false));
        assertFails(MPI.ERR_TOPOLOGY, () -> world.neighborAllGather(dims, 1, INT, dims, 1, INT));
    }

    public void aRingAsAGraph() throws MPIException {
        int[] edges = ints(2 * size, i -> (i / 2 + (i % 2 == 0 ? 1 : size - 1)) % size);
        GraphComm ring = world.createGraph(ints(size, i -> 2 * i + 2), edges, false);
        assertThat(ring.getDims().getEdgeCount()).isEqualTo(edges.length);
        int[] got = new int[2];
        ring.neighborAllGather(new int[] {rank}, 1, INT, got, 1, INT);
        assertThat(got).containsExactly(next, previous).isEqualTo(ring.getNeighbors(rank));
    }

    public void aDirectedRingThatOneRankOrEachDescribes() throws MPIException {
        int[] sources = ints(rank == 0 ? size : 0, i -> i);
        GraphComm fromOne = world.createDistGraph(
                sources,
                ints(sources.length, _ -> 1),
                ints(sources.length, i -> (i + 1) % size),
                ints(sources.length, i -> 10 + i),
                MPI.INFO_NULL,
                false);
        GraphComm fromEach = world.createDistGraphAdjacent(
                new int[] {previous},
                new int[] {10 + previous},
                new int[] {next},
                new int[] {10 + rank},
                MPI.INFO_NULL,
                false);
        for (GraphComm ring : List.of(fromOne, fromEach)) {
            DistGraphNeighbors edges = ring.getDistGraphNeighbors();
            assertThat(List.of(
                            edges.getInDegree(), edges.getSource(0), edges.getSourceWeight(0), edges.getDestination(0)))
                    .containsExactly(1, previous, 10 + previous, next);
            int[] got = new int[1];
            ring.neighborAllToAll(new int[] {rank}, 1, INT, got, 1, INT);
            assertThat(got).containsExactly(previous);
            assertFails(MPI.ERR_TOPOLOGY, ring::getDims);
        }
    }
}
