package io.gatun.mpi.checks;

import static mpi.MPI.INT;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import mpi.Datatype;
import mpi.File;
import mpi.Info;
import mpi.MPI;
import mpi.MPIException;
import mpi.Status;

final class FileChecks extends Checks {
    private static final int SCRATCH = MPI.MODE_RDWR | MPI.MODE_CREATE | MPI.MODE_EXCL | MPI.MODE_DELETE_ON_CLOSE;
    private static final int COUNT = 40;

    private interface Call {
        Status on(File file, IntBuffer data) throws MPIException;
    }

    private final String name;

    FileChecks() throws MPIException {
        long[] id = {System.nanoTime()};
        world.bcast(id, 1, MPI.LONG, 0);
        name = Path.of(System.getProperty("java.io.tmpdir"), "gatun-test-" + id[0])
                .toString();
    }

    private void interleave(File file, String datarep) throws MPIException {
        file.setView(4L * rank, INT, committed(Datatype.createResized(INT, 0, 4 * size)), datarep);
    }

    /** Each pair writes and reads back one stretch. The pointer moves for all but the explicit offsets. */
    public void everyCallAtAnOffsetOrTheOwnPointer() throws Exception {
        List<Call> writes = List.of(
                (f, d) -> f.write(d, COUNT, INT),
                (f, d) -> f.writeAll(d, COUNT, INT),
                (f, d) -> f.iWrite(d, COUNT, INT).waitStatus(),
                (f, d) -> f.iWriteAll(d, COUNT, INT).waitStatus(),
                (f, d) -> {
                    f.writeAllBegin(d, COUNT, INT);
                    return f.writeAllEnd(d);
                },
                (f, d) -> f.writeAt(5 * COUNT, d, COUNT, INT),
                (f, d) -> f.writeAtAll(6 * COUNT, d, COUNT, INT),
                (f, d) -> f.iWriteAt(7 * COUNT, d, COUNT, INT).waitStatus(),
                (f, d) -> f.iWriteAtAll(8 * COUNT, d, COUNT, INT).waitStatus(),
                (f, d) -> {
                    f.writeAtAllBegin(9 * COUNT, d, COUNT, INT);
                    return f.writeAtAllEnd(d);
                });
        List<Call> reads = List.of(
                (f, d) -> f.read(d, COUNT, INT),
                (f, d) -> f.readAll(d, COUNT, INT),
                (f, d) -> f.iRead(d, COUNT, INT).waitStatus(),
                (f, d) -> f.iReadAll(d, COUNT, INT).waitStatus(),
                (f, d) -> {
                    f.readAllBegin(d, COUNT, INT);
                    return f.readAllEnd(d);
                },
                (f, d) -> f.readAt(5 * COUNT, d, COUNT, INT),
                (f, d) -> f.readAtAll(6 * COUNT, d, COUNT, INT),
                (f, d) -> f.iReadAt(7 * COUNT, d, COUNT, INT).waitStatus(),
                (f, d) -> f.iReadAtAll(8 * COUNT, d, COUNT, INT).waitStatus(),
                (f, d) -> {
                    f.readAtAllBegin(9 * COUNT, d, COUNT, INT);
                    return f.readAtAllEnd(d);
                });
        File file = new File(world, name, SCRATCH);
        interleave(file, "external32");
        for (int i = 0; i < writes.size(); i++) {
            assertThat(writes.get(i).on(file, IntBuffer.wrap(stretch(i))).getCount(INT))
                    .isEqualTo(COUNT);
        }
        world.barrier();
        int[] all = new int[writes.size() * COUNT * size];
        ByteBuffer.wrap(Files.readAllBytes(Path.of(name))).asIntBuffer().get(all);
        assertThat(all).isEqualTo(ints(all.length, i -> i));
        assertThat(file.getPosition()).isEqualTo(5 * COUNT);
        assertThat(file.getByteOffset(2)).isEqualTo(4L * (2 * size + rank));
        file.seek(-(long) COUNT * writes.size(), MPI.SEEK_END);
        for (int i = 0; i < reads.size(); i++) {
            IntBuffer back = ByteBuffer.allocateDirect(4 * COUNT).asIntBuffer();
            assertThat(reads.get(i).on(file, back).getCount(INT)).isEqualTo(COUNT);
            assertThat(back).isEqualTo(IntBuffer.wrap(stretch(i)));
        }
        file.close();
    }

    private int[] stretch(int number) {
        return ints(COUNT, i -> (number * COUNT + i) * size + rank);
    }

    public void everyCallAtTheSharedPointer() throws MPIException {
        File file = new File(world, name, SCRATCH);
        file.setView(0, INT, INT, "native");
        IntBuffer one = MPI.newIntBuffer(1).put(0, rank);
        file.writeOrdered(one, 1, INT);
        file.writeOrderedBegin(one, 1, INT);
        file.writeOrderedEnd(one);
        file.writeShared(one, 1, INT);
        file.iWriteShared(one, 1, INT).waitFor();
        file.seekShared(-4L * size, MPI.SEEK_CUR);
        List<Integer> ordered = new ArrayList<>();
        file.readOrdered(one.put(0, -1), 1, INT);
        ordered.add(one.get(0));
        file.readOrderedBegin(one.put(0, -1), 1, INT);
        file.readOrderedEnd(one);
        ordered.add(one.get(0));
        assertThat(ordered).containsExactly(rank, rank);
        int[] sum = new int[1];
        file.readShared(sum, 1, INT);
        file.iReadShared(one, 1, INT).waitFor();
        sum[0] += one.get(0);
        world.allReduce(sum, 1, INT, MPI.SUM);
        assertThat(sum[0]).isEqualTo(size * (size - 1));
        assertThat(file.getPositionShared()).isEqualTo(4L * size);
        file.close();
    }

    public void propertiesAndHints() throws MPIException {
        Info hints = new Info();
        hints.set("cb_nodes", "1");
        hints.set("striping_factor", "4");
        File file = new File(world, "ufs:" + name, SCRATCH, hints);
        assertThat(file.getInfo().get("cb_nodes")).isEqualTo("1");
        assertThat(file.getAMode()).isEqualTo(SCRATCH);
        assertThat(file.getGroup().getSize()).isEqualTo(size);
        assertThat(file.getView().getEType()).isSameAs(MPI.BYTE);
        assertThat(file.getTypeExtent(Datatype.createContiguous(3, INT))).isEqualTo(3);
        file.preallocate(100);
        file.setSize(size);
        file.writeAt(rank, new boolean[] {true}, 1, MPI.BOOLEAN);
        file.sync();
        boolean[] flags = new boolean[size + 1];
        assertThat(file.read(flags, size + 1, MPI.BOOLEAN).getCount(MPI.BOOLEAN))
                .isEqualTo(file.getSize());
        assertThat(flags).startsWith(true).endsWith(true, false);
        file.close();
    }

    public void aSequentialViewStartsAtTheSharedPointer() throws MPIException {
        int mode = MPI.MODE_WRONLY | MPI.MODE_CREATE | MPI.MODE_SEQUENTIAL | MPI.MODE_DELETE_ON_CLOSE;
        File file = new File(world, name, mode);
        file.writeShared(new byte[3], 3, MPI.BYTE);
        file.setView(MPI.DISPLACEMENT_CURRENT, INT, INT, "internal");
        assertThat(file.getView().getDisp()).isEqualTo(3L * size);
        assertFails(MPI.ERR_UNSUPPORTED_OPERATION, () -> file.seek(0, MPI.SEEK_SET));
        file.close();
    }

    public void errorsHaveTheirClassesAndAreThrown() throws MPIException {
        assertFails(MPI.ERR_NO_SUCH_FILE, () -> new File(world, name, MPI.MODE_RDONLY), name);
        assertFails(MPI.ERR_NO_SUCH_FILE, () -> File.delete(name), name);
        assertFails(MPI.ERR_BAD_FILE, () -> new File(world, "a\0b", MPI.MODE_RDONLY));
        assertFails(MPI.ERR_AMODE, () -> new File(world, name, MPI.MODE_CREATE));
        assertFails(MPI.ERR_AMODE, () -> new File(world, name, MPI.MODE_RDONLY | MPI.MODE_CREATE));
        File file = new File(world, name, SCRATCH);
        assertFails(MPI.ERR_FILE_EXISTS, () -> new File(world, name, SCRATCH));
        assertFails(MPI.ERR_UNSUPPORTED_DATAREP, () -> interleave(file, "ebcdic"), "ebcdic");
        assertFails(MPI.ERR_BUFFER, () -> file.write(new int[1], 2, INT));
        assertFails(MPI.ERR_REQUEST, () -> file.readAllEnd(new int[1]));
        File reading = new File(world, name, MPI.MODE_RDONLY);
        assertFails(MPI.ERR_READ_ONLY, () -> reading.write(new int[1], 1, INT));
        reading.close();
        file.close();
        assertFails(MPI.ERR_FILE, file::getSize);
    }

    public void aRefusedHintLeavesNoFileOpen() throws MPIException {
        if (size > 1) {
            Info hints = new Info();
            hints.set("cb_nodes", Integer.toString(rank));
            assertFails(MPI.ERR_NOT_SAME, () -> new File(world, name, SCRATCH, hints), "aggregation");
            assertThat(Path.of(name)).as("a file that is deleted on closing").doesNotExist();
        }
    }
}
