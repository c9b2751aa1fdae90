package io.gatun.mpi.checks;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.List;
import mpi.Count;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Prequest;
import mpi.Status;
import mpi.Struct;

final class DatatypeChecks extends Checks {
    DatatypeChecks() throws MPIException {}

    private static final class Particle extends Struct {
        final int kind = addByte();
        final int mass = addDouble();
        final int id = addInt();
        final int label = addChar();

        @Override
        protected View newData() {
            return new View();
        }

        final class View extends Struct.Data {
            void set(int seed) {
                putByte(kind, (byte) seed);
                putDouble(mass, seed / 2.0);
                putInt(id, -seed);
                putChar(label, 'p');
            }

            String text() {
                return getByte(kind) + " " + getDouble(mass) + " " + getInt(id) + " " + getChar(label);
            }
        }
    }

    private static List<Integer> measures(Datatype type) throws MPIException {
        return List.of(type.getSize(), type.getLb(), type.getExtent(), type.getTrueLb(), type.getTrueExtent());
    }

    public void measuresCountElementsOfTheBaseType() throws MPIException {
        assertThat(measures(Datatype.createVector(3, 2, 4, MPI.DOUBLE))).containsExactly(6, 0, 10, 0, 10);
        assertThat(measures(Datatype.createHVector(3, 2, 32, MPI.DOUBLE))).containsExactly(6, 0, 10, 0, 10);
        assertThat(measures(Datatype.createIndexed(new int[] {1, 2}, new int[] {5, 1}, MPI.INT)))
                .containsExactly(3, 1, 5, 1, 5);
        assertThat(measures(Datatype.createHIndexed(new int[] {1, 2}, new int[] {20, 4}, MPI.INT)))
                .containsExactly(3, 1, 5, 1, 5);
        assertThat(measures(Datatype.createResized(MPI.INT, -4, 16))).containsExactly(1, -1, 4, 0, 1);
        assertThat(measures(MPI.DOUBLE_COMPLEX)).containsExactly(2, 0, 2, 0, 2);
        assertThat(measures(MPI.DOUBLE_INT)).containsExactly(12, 0, 16, 0, 12);
    }

    public void resizedColumnsTransposeAMatrix() throws MPIException {
        int n = 200;
        Datatype column = committed(Datatype.createResized(Datatype.createVector(n, 1, n, MPI.INT), 0, Integer.BYTES));
        int[] got = new int[n * n];
        world.sendRecv(ints(n * n, i -> i), n, column, next, 0, got, n * n, MPI.INT, previous, 0);
        assertThat(got).isEqualTo(ints(n * n, i -> i % n * n + i / n));
    }

    public void aNegativeStrideLeadsFromASliceBackIntoItsBuffer() throws MPIException {
        Datatype backwards = committed(Datatype.createVector(3, 1, -1, MPI.INT));
        IntBuffer from = MPI.slice(MPI.newIntBuffer(4).put(new int[] {1, 2, 3, 4}), 2);
        System.gc();
        int[] got = new int[5];
        world.sendRecv(from, 1, backwards, next, 0, got, 3, MPI.INT, previous, 0);
        world.sendRecv(new int[] {8, 9}, 2, MPI.INT, next, 0, MPI.slice(got, 4), 1, backwards, previous, 0);
        assertThat(got).containsExactly(3, 2, 1, 9, 8);
        Prequest[] both = {
            world.sendInit(from, 1, backwards, next, 0), world.recvInit(MPI.slice(got, 4), 1, backwards, previous, 0)
        };
        Prequest.startAll(both);
        Prequest.waitAll(both);
        assertThat(got).containsExactly(3, 2, 1, 2, 3);
        assertFails(MPI.ERR_BUFFER, () -> world.send(MPI.slice(got, 1), 1, backwards, next, 0), "-4");
    }

    public void structFieldsAreUnaligned() throws MPIException {
        Particle layout = new Particle();
        assertThat(List.of(layout.kind, layout.mass, layout.id, layout.label, layout.getExtent()))
                .containsExactly(0, 1, 9, 13, 16);
        ByteBuffer out = MPI.newByteBuffer(2 * layout.getExtent());
        Particle.View second = layout.getData(out, 1);
        second.set(3);
        byte[] in = new byte[out.capacity()];
        Status status = world.sendRecv(out, 2, layout.getType(), next, 0, in, 2, layout.getType(), previous, 0);
        assertThat(layout.<Particle.View>getData(in, 1).text()).isEqualTo("3 1.5 -3 p");
        assertThat(status.getElements(layout.getType())).isEqualTo(8);
        status.setElementsX(layout.getType(), new Count(6));
        assertThat(List.of(status.getCount(layout.getType()), status.getCount(MPI.BYTE)))
                .containsExactly(MPI.UNDEFINED, 24);
    }

    public void packedMessagesMatchTheirContents() throws MPIException {
        Datatype evens = committed(Datatype.createVector(2, 1, 2, MPI.INT));
        byte[] packed = new byte[world.packSize(1, evens) + world.packSize(1, MPI.BOOLEAN)];
        int end = world.pack(
                new int[] {1, 2, 3}, 1, evens, packed, world.pack(new boolean[] {true}, 1, MPI.BOOLEAN, packed, 0));
        world.sendRecvReplace(packed, end, MPI.PACKED, next, 0, previous, 0);
        boolean[] flag = new boolean[1];
        int[] values = new int[2];
        assertThat(world.unpack(packed, world.unpack(packed, 0, flag, 1, MPI.BOOLEAN), values, 2, MPI.INT))
                .isEqualTo(9);
        assertThat(flag).containsExactly(true);
        assertThat(values).containsExactly(1, 3);
        assertFails(MPI.ERR_TRUNCATE, () -> world.pack(values, 2, MPI.INT, packed, 2), "8 packed bytes", "9 bytes");
    }

    public void handlesAreCommittedCopiedAndFreed() throws MPIException {
        Datatype pair = Datatype.createContiguous(2, MPI.INT);
        assertFails(MPI.ERR_TYPE, () -> world.send(new int[2], 1, pair, MPI.PROC_NULL, 0), "not committed");
        int key = Datatype.createKeyval();
        pair.setAttr(key, "kept");
        pair.setName("pair");
        Datatype copy = committed(pair).clone();
        pair.free();
        pair.free();
        assertThat(pair.isNull()).isTrue();
        assertThat(List.of(copy.getAttr(key), copy.getName())).containsExactly("kept", "Dup pair");
        world.send(new int[2], 1, copy, MPI.PROC_NULL, 0);
        assertFails(MPI.ERR_TYPE, MPI.INT::free);
        assertFails(MPI.ERR_COUNT, () -> Datatype.createContiguous(-1, MPI.INT));
        assertFails(MPI.ERR_ARG, () -> Datatype.createIndexed(new int[2], new int[1], MPI.INT));
    }
}
