package io.gatun.mpj.checks;

import static mpi.MPI.INT;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import mpi.Datatype;
import mpi.MPI;
import mpi.Op;
import mpi.User_function;

class CollectiveChecks extends Checks {
    private final int total = size * last / 2;

    public void everyExchangeHonoursItsOffsets() {
        int[] all = new int[size + 2];
        world.Allgather(new int[] {9, rank + 1}, 1, 1, INT, all, 2, 1, INT);
        assertThat(all).isEqualTo(ints(size + 2, i -> Math.max(0, i - 1)));
        int[] one = new int[3];
        world.Scatter(rank == last ? all : null, 2, 1, rank == last ? INT : null, one, 1, 1, INT, last);
        assertThat(one).containsExactly(0, rank + 1, 0);
        int[] gathered = new int[size + 1];
        world.Gather(one, 1, 1, INT, rank == 0 ? gathered : null, 1, 1, INT, 0);
        world.Bcast(gathered, 1, size, INT, 0);
        assertThat(gathered).isEqualTo(ints(size + 1, i -> i));
        world.Alltoall(ints(size + 1, i -> 10 * rank + i), 1, 1, INT, all, 2, 1, INT);
        assertThat(all[2 + left]).isEqualTo(10 * left + rank + 1);
    }

    public void unevenBlocksTakeLongerArraysOfCounts() {
        int[] counts = ints(64, i -> i % 2);
        int[] places = ints(64, i -> last - i);
        int[] expected = ints(size + 1, i -> i > 0 && (size - i) % 2 == 1 ? size - i : 0);
        int[] all = new int[size + 1];
        world.Allgatherv(new int[] {rank}, 0, rank % 2, INT, all, 1, counts, places, INT);
        assertThat(all).isEqualTo(expected);
        int[] one = {-1};
        world.Scatterv(all, 1, rank == 0 ? counts : null, rank == 0 ? places : null, INT, one, 0, rank % 2, INT, 0);
        assertThat(one[0]).isEqualTo(rank % 2 == 1 ? rank : -1);
        int[] gathered = new int[size + 1];
        world.Gatherv(one, 0, rank % 2, INT, gathered, 1, rank == 0 ? counts : null, places, INT, 0);
        assertThat(gathered).isEqualTo(rank == 0 ? expected : new int[size + 1]);
        boolean[] flags = new boolean[size + 1];
        int[] ones = ints(64, _ -> 1);
        world.Alltoallv(
                new boolean[] {false, rank == 0},
                1,
                ones,
                new int[64],
                MPI.BOOLEAN,
                flags,
                1,
                ones,
                places,
                MPI.BOOLEAN);
        assertThat(flags).containsOnlyOnce(true).endsWith(true);
        refuses(() -> world.Allgatherv(one, 0, 1, INT, all, 0, new int[0], places, INT), size + " counts");
    }

    public void oneArrayCanBeBothSides() {
        int[] data = ints(size, i -> i == rank ? rank : -1);
        world.Allgather(data, rank, 1, INT, data, 0, 1, INT);
        assertThat(data).isEqualTo(ints(size, i -> i));
        world.Alltoall(data, 0, 1, INT, data, 0, 1, INT);
        assertThat(data).containsOnly(rank);
        world.Reduce_scatter(data, 0, data, last, ints(size, _ -> 1), INT, MPI.SUM);
        assertThat(data[last]).isEqualTo(total);
        for (int shift : new int[] {0, 1, 50_000}) {
            int[] wide = ints(100_000, i -> i + rank);
            world.Allreduce(wide, 0, wide, shift, 50_000, INT, MPI.SUM);
            assertThat(Arrays.copyOfRange(wide, shift, shift + 50_000)).isEqualTo(ints(50_000, i -> size * i + total));
        }
        int[] own = {7, rank};
        world.Reduce(own, 1, own, 1, 1, INT, MPI.SUM, last);
        assertThat(own).containsExactly(7, rank == last ? total : rank);
    }

    public void reductionsHonourDifferentOffsets() {
        long[] got = new long[4];
        world.Allreduce(new long[] {9, rank, 1}, 1, got, 2, 2, MPI.LONG, MPI.SUM);
        assertThat(got).containsExactly(0, 0, total, size);
        world.Scan(new long[] {9, 1}, 1, got, 0, 1, MPI.LONG, MPI.SUM);
        assertThat(got[0]).isEqualTo(rank + 1);
    }

    public void bytesAreSignedAndBooleansLogical() {
        byte[] least = new byte[1];
        world.Allreduce(new byte[] {(byte) (rank == 0 ? -5 : 5)}, 0, least, 0, 1, MPI.BYTE, MPI.MIN);
        assertThat(least).containsExactly(-5);
        boolean[] flags = {false, rank == 0, false};
        world.Allreduce(flags, 1, flags, 1, 2, MPI.BOOLEAN, MPI.LOR);
        assertThat(flags).containsExactly(false, true, false);
    }

    public void pairsKeepTheLowerIndexOfATie() {
        double[] best = new double[5];
        world.Allreduce(new double[] {rank, rank + 0.5, 1, size - rank}, 0, best, 1, 2, MPI.DOUBLE2, MPI.MAXLOC);
        assertThat(best).containsExactly(0, last, last + 0.5, 1, 1);
        long[] least = {Long.MAX_VALUE - rank, rank};
        world.Allreduce(least, 0, least, 0, 1, MPI.LONG2, MPI.MINLOC);
        assertThat(least).containsExactly(Long.MAX_VALUE - last, last);
        refuses(() -> world.Allreduce(new int[2], 0, new int[2], 0, 2, INT, MPI.MAXLOC), "INT2", "not MPI.INT");
    }

    public void aUsersFunctionGetsTheWholeVectorInTheOrderOfRanks() {
        int count = 100_000;
        Op digits = new Op(
                new User_function() {
                    @Override
                    public void Call(Object in, int from, Object inOut, int to, int items, Datatype type) {
                        assertThat(items).isEqualTo(count);
                        int[] left = (int[]) in;
                        int[] right = (int[]) inOut;
                        // The first element is a number, and the last is ten to the power of its length.
                        right[to] += left[from] * right[to + count - 1];
                        right[to + count - 1] *= left[from + count - 1];
                    }
                },
                false);
        int[] mine = ints(count + 1, i -> i == 1 ? rank + 1 : 10);
        int[] got = new int[count];
        world.Allreduce(mine, 1, got, 0, count, INT, digits);
        assertThat(Integer.toString(got[0])).isEqualTo("12345678".substring(0, size));
    }

    public void aUsersFunctionSeesTheLayoutOfADerivedType() {
        Datatype backwards = Datatype.Vector(2, 1, -2, INT);
        Op sum = new Op(
                new User_function() {
                    @Override
                    public void Call(Object in, int from, Object inOut, int to, int items, Datatype type) {
                        ((int[]) inOut)[to] += ((int[]) in)[from];
                        ((int[]) inOut)[to - 2] += ((int[]) in)[from - 2];
                    }
                },
                true);
        int[] got = {7, 7, 7};
        world.Allreduce(new int[] {1, 0, rank}, 2, got, 2, 1, backwards, sum);
        assertThat(got).containsExactly(size, 7, total);
    }
}
