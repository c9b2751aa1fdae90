package io.gatun.mpi.checks;

import static io.gatun.mpi.checks.Form.read;
import static mpi.MPI.INT;
import static mpi.MPI.SUM;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import mpi.Comm;
import mpi.Datatype;
import mpi.DoubleComplex;
import mpi.DoubleInt;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;
import mpi.ShortInt;
import mpi.UserFunction;

final class ReductionChecks extends Checks {
    private final int total = sumBelow(size);

    ReductionChecks() throws MPIException {}

    /** The sum of {@code rank + 1} over the ranks below {@code end}. */
    private static int sumBelow(int end) {
        return end * (end + 1) / 2;
    }

    /** Checks the form with two buffers, and then the one that works in place. */
    private void check(Form form, String name, int[] input, int[] expected, Object... rest) throws Exception {
        Object result = form.blank(input.length);
        Object inPlace = form.of(input);
        for (List<Object> buffers : List.of(List.of(form.of(input), result), List.of(inPlace))) {
            form.call(
                    world,
                    name,
                    Stream.concat(buffers.stream(), Stream.of(rest)).toArray());
            assertThat(Arrays.copyOf(read(buffers.getLast()), expected.length))
                    .as(name + " " + form)
                    .isEqualTo(expected);
        }
    }

    public void everyReductionInEveryForm() throws Exception {
        int[] mine = ints(2 * size, i -> (i + 1) * (rank + 1));
        int[] sums = ints(2 * size, i -> (i + 1) * total);
        int[] myBlock = {sums[2 * rank], sums[2 * rank + 1]};
        Form.forEach(rank, form -> {
            check(form, "allReduce", mine, sums, mine.length, INT, SUM);
            check(form, "reduce", mine, rank == size / 2 ? sums : new int[0], mine.length, INT, SUM, size / 2);
            check(form, "scan", mine, new int[] {sumBelow(rank + 1)}, 1, INT, SUM);
            check(form, "exScan", mine, rank == 0 ? new int[0] : new int[] {sumBelow(rank)}, 1, INT, SUM);
            check(form, "reduceScatterBlock", mine, myBlock, 2, INT, SUM);
            check(form, "reduceScatter", mine, myBlock, ints(size, _ -> 2), INT, SUM);
        });
    }

    public void oneBufferMayBeBothArguments() throws MPIException {
        int[] data = ints(50_000, _ -> rank + 1);
        world.allReduce(data, data, data.length, INT, SUM);
        assertThat(data).containsOnly(total);
        boolean[] flags = {rank == 0, true};
        world.allReduce(flags, flags, 2, MPI.BOOLEAN, MPI.LAND);
        assertThat(flags).containsExactly(size == 1, true);
        world.reduce(new int[] {1}, rank == 0 ? data : null, 1, INT, SUM, 0);
        assertThat(data[0]).isEqualTo(rank == 0 ? size : total);
    }

    public void bytesCompareUnsigned() throws MPIException {
        byte[] right = {1};
        Comm.reduceLocal(new byte[] {-1}, right, 1, MPI.BYTE, MPI.MAX);
        assertThat(right).containsExactly(-1);
    }

    public void aBigEndianByteBufferIsRefused() throws MPIException {
        ByteBuffer ambiguous = ByteBuffer.allocateDirect(8);
        assertFails(MPI.ERR_BUFFER, () -> world.allReduce(ambiguous, 2, INT, SUM), "BIG_ENDIAN", "nativeOrder");
        world.allReduce(ambiguous.put(0, (byte) 1), 8, MPI.BYTE, SUM);
        assertThat(ambiguous.get(0)).isEqualTo((byte) size);
    }

    public void pairsFindTheirIndex() throws MPIException {
        ByteBuffer doubles = MPI.newByteBuffer(2 * MPI.doubleInt.getExtent());
        DoubleInt.Data second = MPI.doubleInt.getData(doubles, 1);
        second.putValue(Math.min(rank, 1));
        second.putIndex(rank);
        world.allReduce(doubles, 2, MPI.DOUBLE_INT, MPI.MAXLOC);
        assertThat(second.getIndex()).isEqualTo(Math.min(size - 1, 1));

        byte[] shorts = new byte[MPI.shortInt.getExtent()];
        ShortInt.Data pair = MPI.shortInt.getData(shorts);
        pair.putValue((short) -rank);
        pair.putIndex(rank);
        world.allReduce(shorts, 1, MPI.SHORT_INT, MPI.MINLOC);
        assertThat(new int[] {pair.getValue(), pair.getIndex()}).containsExactly(1 - size, size - 1);
    }

    public void complexNumbersMultiply() throws MPIException {
        double[] right = {0, 0, 3, 4};
        Comm.reduceLocal(new double[] {0, 0, 1, 2}, right, 2, MPI.DOUBLE_COMPLEX, MPI.PROD);
        DoubleComplex product = DoubleComplex.get(right, 1);
        assertThat(new double[] {product.getReal(), product.getImag()}).containsExactly(-5, 10);
        assertFails(MPI.ERR_OP, () -> world.allReduce(right, 2, MPI.DOUBLE_COMPLEX, MPI.MAX));
        assertFails(MPI.ERR_OP, () -> world.allReduce(right, 2, MPI.DOUBLE, MPI.REPLACE), "REPLACE");
    }

    public void aUsersFunctionSeesRanksInOrder() throws Exception {
        Datatype digitsAndScale = committed(Datatype.createContiguous(2, INT));
        Op append = new Op(
                new UserFunction() {
                    @Override
                    public void call(Object inVec, Object inOutVec, int count, Datatype datatype) {
                        assertThat(datatype).isSameAs(digitsAndScale);
                        int[] left = (int[]) inVec;
                        int[] right = (int[]) inOutVec;
                        for (int i = 0; i < 2 * count; i += 2) {
                            right[i] += left[i] * right[i + 1];
                            right[i + 1] *= left[i + 1];
                        }
                    }
                },
                false);
        int[] expected = {Integer.parseInt("12345678".substring(0, size))};
        Form.forEach(
                rank, form -> check(form, "allReduce", new int[] {rank + 1, 10}, expected, 1, digitsAndScale, append));
        append.free();
        assertFails(MPI.ERR_OP, () -> world.allReduce(new int[2], 1, digitsAndScale, append));
    }

    public void aUsersFunctionGetsBooleanArrays() throws MPIException {
        Op nand = new Op(
                new UserFunction() {
                    @Override
                    public void call(Object inVec, Object inOutVec, int count, Datatype datatype) {
                        ((boolean[]) inOutVec)[0] = !(((boolean[]) inVec)[0] && ((boolean[]) inOutVec)[0]);
                    }
                },
                true);
        boolean[] right = {true};
        Comm.reduceLocal(new boolean[] {true}, right, 1, MPI.BOOLEAN, nand);
        assertThat(right).containsExactly(false);
    }
}
