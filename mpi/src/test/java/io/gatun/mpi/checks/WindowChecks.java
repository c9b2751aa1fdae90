package io.gatun.mpi.checks;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import mpi.Datatype;
import mpi.Info;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;
import mpi.Win;

final class WindowChecks extends Checks {
    WindowChecks() throws MPIException {}

    private Win window(Buffer base, int unit) throws MPIException {
        Win win = new Win(base, base.capacity(), unit, MPI.INFO_NULL, world);
        win.setErrhandler(MPI.ERRORS_RETURN);
        return win;
    }

    private static IntBuffer direct(int... values) {
        return MPI.newIntBuffer(values.length).put(0, values);
    }

    private static int[] valuesOf(IntBuffer buffer) {
        return ints(buffer.capacity(), buffer::get);
    }

    public void displacementsCountTheTargetsUnits() throws MPIException {
        IntBuffer memory = MPI.newIntBuffer(8);
        Win win = window(memory, 1 + rank % 2);
        Datatype apart = committed(Datatype.createVector(2, 1, 3, MPI.INT));
        win.put(direct(rank + 1, -rank - 1), 2, MPI.INT, next, 2, 1, apart);
        win.fence(0);
        int[] expected = new int[8];
        expected[2 + 2 * (rank % 2)] = previous + 1;
        expected[5 + 2 * (rank % 2)] = -previous - 1;
        assertThat(valuesOf(memory)).isEqualTo(expected);
        IntBuffer back = direct(0, 0, 9);
        win.get(back, 3, MPI.INT, next, 2, 1, apart);
        win.fence(MPI.MODE_NOSUCCEED);
        assertThat(valuesOf(back)).containsExactly(rank + 1, -rank - 1, 9);
        win.free();
    }

    public void atomicsGiveRightValuesInEitherByteOrder() throws MPIException {
        ByteOrder order = rank % 2 == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        IntBuffer memory = ByteBuffer.allocateDirect(12).order(order).asIntBuffer();
        Win win = window(memory, 1);
        IntBuffer fetched = ByteBuffer.allocate(4).asIntBuffer();
        IntBuffer swapped = direct(-1);
        win.lockAll(0);
        for (int target = 0; target < size; target++) {
            win.rAccumulate(direct(200), 1, MPI.INT, target, 0, 1, MPI.INT, MPI.SUM)
                    .waitFor();
        }
        win.accumulate(direct(300), 1, MPI.INT, next, 1, 1, MPI.INT, MPI.REPLACE);
        win.fetchAndOp(direct(7), fetched, MPI.INT, next, 1, MPI.PROD);
        win.compareAndSwap(direct(5), direct(1), swapped, MPI.INT, next, 2);
        win.compareAndSwap(direct(6), direct(0), swapped, MPI.INT, next, 2);
        win.flushLocalAll();
        assertThat(new int[] {fetched.get(0), swapped.get(0)}).containsExactly(300, 0);
        win.rGetAccumulate(null, 0, null, fetched, 1, MPI.INT, next, 2, 1, MPI.INT, MPI.NO_OP)
                .waitFor();
        assertThat(fetched.get(0)).isEqualTo(6);
        win.unlockAll();
        win.free();
        assertThat(valuesOf(memory)).containsExactly(200 * size, 2100, 6);
    }

    public void anAllocatedWindowWorksWithPostAndStart() throws MPIException {
        DoubleBuffer data = MPI.newDoubleBuffer(1).put(0, rank + 0.5);
        Win win = new Win(4, 1, MPI.INFO_NULL, world, MPI.newDoubleBuffer(0), Win.FLAVOR_PRIVATE);
        assertThat(new Object[] {win.getAttr(MPI.WIN_SIZE), win.getAttr(MPI.WIN_DISP_UNIT)})
                .containsExactly(32, 8);
        win.post(win.getGroup().incl(new int[] {previous}), 0);
        win.start(win.getGroup().incl(new int[] {next}), 0);
        win.put(data, 1, MPI.DOUBLE, next, 3, 1, MPI.DOUBLE);
        win.complete();
        win.waitFor();
        win.lock(MPI.LOCK_EXCLUSIVE, rank, 0);
        Request request = win.rGet(data, 1, MPI.DOUBLE, rank, 3, 1, MPI.DOUBLE);
        win.unlock(rank);
        assertThat(request.test()).isTrue();
        assertThat(data.get(0)).isEqualTo(previous + 0.5);
        win.free();
    }

    public void attachedBuffersFollowEachOther() throws MPIException {
        Win win = new Win(MPI.INFO_NULL, world);
        win.setErrhandler(MPI.ERRORS_RETURN);
        IntBuffer first = direct(0, 0, 0);
        IntBuffer second = direct(0, 0, 0);
        win.attach(first, 3);
        win.attach(second, 3);
        win.detach(first);
        win.fence(0);
        win.rPut(direct(rank + 1), 1, MPI.INT, next, 20, 1, MPI.INT).waitFor();
        win.put(direct(1), 1, MPI.INT, next, 0, 1, MPI.INT);
        assertFails(MPI.ERR_DISP, () -> win.fence(0), "attached");
        assertThat(valuesOf(second)).containsExactly(0, previous + 1, 0);
        assertFails(MPI.ERR_BASE, () -> win.detach(first), "not attached");
        win.free();
    }

    public void mistakesHaveTheirErrorClasses() throws MPIException {
        Win win = window(ByteBuffer.allocateDirect(8), 4);
        IntBuffer two = direct(1, 2);
        assertFails(MPI.ERR_DISP, () -> win.put(two, 2, MPI.INT, next, 1, 2, MPI.INT), "offset 4", "8 bytes");
        assertFails(MPI.ERR_DISP, () -> win.get(two, 1, MPI.INT, next, -1, 1, MPI.INT), "-1");
        assertFails(MPI.ERR_TRUNCATE, () -> win.put(two, 2, MPI.INT, next, 0, 1, MPI.INT));
        assertFails(MPI.ERR_BUFFER, () -> win.put(two, 3, MPI.INT, next, 0, 3, MPI.INT));
        assertFails(MPI.ERR_RANK, () -> win.put(two, 1, MPI.INT, size, 0, 1, MPI.INT));
        assertFails(MPI.ERR_BUFFER, () -> win.accumulate(two, 1, MPI.INT, next, 0, 1, MPI.INT, MPI.SUM), "nativeOrder");
        assertFails(MPI.ERR_OP, () -> win.accumulate(two, 1, MPI.INT, next, 0, 1, MPI.INT, MPI.NO_OP));
        assertFails(MPI.ERR_RMA_SYNC, () -> win.unlock(next));
        assertFails(MPI.ERR_LOCKTYPE, () -> win.lock(9, next, 0), "9");
        assertFails(MPI.ERR_ASSERT, () -> win.fence(MPI.MODE_NOCHECK));
        Info info = new Info();
        info.set("no_locks", "true");
        win.setInfo(info);
        assertThat(win.getInfo().get("no_locks")).isEqualTo("true");
        assertFails(MPI.ERR_RMA_SYNC, () -> win.lockAll(0), "no_locks");
        win.free();
        win.free();
        assertFails(MPI.ERR_WIN, () -> win.fence(0));
        assertFails(MPI.ERR_SIZE, () -> new Win(two, -1, 1, MPI.INFO_NULL, world));
    }

    public void aWindowKeepsItsNameAndAttributes() throws MPIException {
        Win win = window(direct(), 1);
        int key = Win.createKeyval();
        win.setName("halo");
        win.setAttr(key, "kept");
        assertThat(new Object[] {win.getName(), win.getAttr(key)}).containsExactly("halo", "kept");
        win.deleteAttr(key);
        assertThat(win.getAttr(key)).isNull();
        Win.freeKeyval(key);
        assertFails(MPI.ERR_KEYVAL, () -> win.getAttr(key));
        win.free();
    }
}
