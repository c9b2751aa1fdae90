package io.gatun.mpi.checks;

import static io.gatun.mpi.checks.Form.read;
import static mpi.MPI.INT;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;

final class CollectiveChecks extends Checks {
    private final int root = size - 1;
    private final boolean isRoot = rank == root;
    private final int[] ranks = ints(size, i -> i);
    private final int[] ones = ints(size, _ -> 1);

    /** Places in reverse order with a gap after each, and what a buffer holds when each rank is at its place. */
    private final int[] places = ints(size, i -> 2 * (size - 1 - i));

    private final int[] placed = ints(2 * size, i -> i % 2 == 0 ? size - 1 - i / 2 : -1);

    CollectiveChecks() throws MPIException {}

    public void broadcast() throws Exception {
        Form.forEach(rank, form -> {
            Object data = isRoot ? form.of(4, 5, -1) : form.blank(3);
            form.call(world, "bcast", data, 2, INT, root);
            assertThat(read(data)).containsExactly(4, 5, -1);
        });
        boolean[] flags = {isRoot, !isRoot};
        world.bcast(flags, 2, MPI.BOOLEAN, root);
        assertThat(flags).containsExactly(true, false);
        world.iBarrier().waitFor();
    }

    public void gather() throws Exception {
        Form.forEach(rank, form -> {
            Object all = isRoot ? form.blank(size) : null;
            form.call(world, "gather", form.of(rank), 1, INT, all, isRoot ? 1 : -7, isRoot ? INT : null, root);
            Object inPlace = isRoot ? form.of(ints(size, i -> i == rank ? i : -1)) : form.of(rank);
            form.call(world, "gather", inPlace, 1, INT, root);
            if (isRoot) {
                assertThat(read(all)).isEqualTo(ranks).isEqualTo(read(inPlace));
            }
        });
    }

    public void gatherVarying() throws Exception {
        Form.forEach(rank, form -> {
            if (isRoot) {
                Object all = form.blank(2 * size);
                form.call(world, "gatherv", form.of(rank), 1, INT, all, ones, places, INT, root);
                Object inPlace = form.of(ints(2 * size, i -> i == places[rank] ? rank : -1));
                form.call(world, "gatherv", inPlace, ones, places, INT, root);
                assertThat(read(all)).isEqualTo(placed).isEqualTo(read(inPlace));
            } else {
                form.call(world, "gatherv", form.of(rank), 1, INT, null, null, null, null, root);
                form.call(world, "gatherv", form.of(rank), 1, INT, root);
            }
        });
    }

    public void scatter() throws Exception {
        Form.forEach(rank, form -> {
            Object mine = form.blank(2);
            form.call(world, "scatter", isRoot ? form.of(ranks) : null, 1, INT, mine, 1, INT, root);
            assertThat(read(mine)).containsExactly(rank, -1);
            Object inPlace = isRoot ? form.of(ranks) : form.blank(1);
            form.call(world, "scatter", inPlace, 1, INT, root);
            assertThat(read(inPlace)).isEqualTo(isRoot ? ranks : new int[] {rank});
        });
    }

    public void scatterVarying() throws Exception {
        Form.forEach(rank, form -> {
            Object mine = form.blank(1);
            form.call(
                    world,
                    "scatterv",
                    isRoot ? form.of(placed) : null,
                    isRoot ? ones : null,
                    places,
                    INT,
                    mine,
                    1,
                    INT,
                    root);
            assertThat(read(mine)).containsExactly(rank);
            if (isRoot) {
                form.call(world, "scatterv", form.of(placed), ones, places, INT, root);
            } else {
                Object again = form.blank(1);
                form.call(world, "scatterv", again, 1, INT, root);
                assertThat(read(again)).containsExactly(rank);
            }
        });
    }

    public void allGather() throws Exception {
        Form.forEach(rank, form -> {
            Object all = form.blank(size);
            form.call(world, "allGather", form.of(rank), 1, INT, all, 1, INT);
            Object inPlace = form.of(ints(size, i -> i == rank ? i : -1));
            form.call(world, "allGather", inPlace, 1, INT);
            assertThat(read(all)).isEqualTo(ranks).isEqualTo(read(inPlace));

            all = form.blank(2 * size);
            form.call(world, "allGatherv", form.of(rank), 1, INT, all, ones, places, INT);
            inPlace = form.of(ints(2 * size, i -> i == places[rank] ? rank : -1));
            form.call(world, "allGatherv", inPlace, ones, places, INT);
            assertThat(read(all)).isEqualTo(placed).isEqualTo(read(inPlace));
        });
    }

    public void allToAll() throws Exception {
        Datatype[] types = new Datatype[size];
        Arrays.fill(types, INT);
        Form.forEach(rank, form -> {
            Object out = form.of(ints(size, to -> 100 * to + rank));
            Object in = form.blank(size);
            form.call(world, "allToAll", out, 1, INT, in, 1, INT);
            assertThat(read(in)).isEqualTo(ints(size, from -> 100 * rank + from));

            int[] expected = ints(2 * size, i -> placed[i] < 0 ? -1 : 100 * rank + placed[i]);
            in = form.blank(2 * size);
            form.call(world, "allToAllv", out, ones, ranks, INT, in, ones, places, INT);
            assertThat(read(in)).isEqualTo(expected);
            in = form.blank(2 * size);
            form.call(
                    world,
                    "allToAllw",
                    out,
                    ones,
                    ints(size, i -> 4 * i),
                    types,
                    in,
                    ones,
                    ints(size, i -> 4 * places[i]),
                    types);
            assertThat(read(in)).isEqualTo(expected);
        });
    }

    public void varyingCollectivesTakeLargeArrays() throws MPIException {
        int each = 200_000;
        int[] all = new int[each * size];
        world.allGatherv(
                ints(each, i -> rank * each + i),
                each,
                INT,
                all,
                ints(size, _ -> each),
                ints(size, i -> i * each),
                INT);
        assertThat(all).isEqualTo(ints(all.length, i -> i));
    }

    public void countsMayChangeInTheirArray() throws MPIException {
        int[] counts = new int[size];
        int[] all = new int[size];
        for (int count = 0; count < 2; count++) {
            Arrays.fill(counts, count);
            world.allGatherv(new int[] {rank}, count, INT, all, counts, ranks, INT);
        }
        assertThat(all).isEqualTo(ranks);
    }

    public void shortArraysOfCountsAreErrors() {
        assertFails(
                MPI.ERR_ARG,
                () -> world.allGatherv(ranks, 1, INT, new int[size], new int[size - 1], ranks, INT),
                "counts");
        assertFails(
                MPI.ERR_BUFFER,
                () -> world.allGatherv(ranks, 1, INT, new int[size], ones, ints(size, i -> i + 1), INT));
    }
}
