package io.gatun.benchmarks.rank;

import static io.gatun.core.data.Datatype.DOUBLE;

import io.gatun.Communicator;
import io.gatun.Window;
import io.gatun.core.Exposure;
import io.gatun.core.reduce.Update;
import mpi.Comm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Win;

/** A window of doubles, locked on all ranks. Each call goes to the start of a rank's memory, and ends with a flush. */
public interface RemoteAccess {
    void put(Doubles data, int n, int rank) throws Exception;

    void get(Doubles result, int n, int rank) throws Exception;

    void accumulate(Doubles data, int n, int rank) throws Exception;

    void fetchAndAdd(Doubles data, Doubles result, int rank) throws Exception;

    void close() throws Exception;

    /** On Gatun's own API. */
    record OfGatun(Window window, Exposure access) implements RemoteAccess {
        static RemoteAccess open(Communicator world, Doubles memory, int n) {
            Window window = Window.create(world, memory.segment().asSlice(0, (long) n * Double.BYTES));
            window.lockAll();
            return new OfGatun(window, window.access());
        }

        @Override
        public void put(Doubles data, int n, int rank) {
            access.put(data.segment(), 0, n, DOUBLE, rank, 0, DOUBLE);
            access.flush(rank);
        }

        @Override
        public void get(Doubles result, int n, int rank) {
            access.get(result.segment(), 0, n, DOUBLE, rank, 0, DOUBLE);
            access.flush(rank);
        }

        @Override
        public void accumulate(Doubles data, int n, int rank) {
            access.accumulate(data.segment(), 0, n, DOUBLE, rank, 0, DOUBLE, Update.SUM);
            access.flush(rank);
        }

        @Override
        public void fetchAndAdd(Doubles data, Doubles result, int rank) {
            access.getAccumulate(
                    result.segment(), 0, 1, DOUBLE, data.segment(), 0, DOUBLE, rank, 0, DOUBLE, Update.SUM);
            access.flush(rank);
        }

        @Override
        public void close() {
            window.unlockAll();
            window.fence();
            window.close();
        }
    }

    /** On the package {@code mpi}. */
    record OfMpi(Win win) implements RemoteAccess {
        static RemoteAccess open(Comm world, Doubles memory, int n) throws MPIException {
            Win win = new Win(memory.buffer(), n, 1, MPI.INFO_NULL, world);
            win.lockAll(0);
            return new OfMpi(win);
        }

        @Override
        public void put(Doubles data, int n, int rank) throws MPIException {
            win.put(data.buffer(), n, MPI.DOUBLE, rank, 0, n, MPI.DOUBLE);
            win.flush(rank);
        }

        @Override
        public void get(Doubles result, int n, int rank) throws MPIException {
            win.get(result.buffer(), n, MPI.DOUBLE, rank, 0, n, MPI.DOUBLE);
            win.flush(rank);
        }

        @Override
        public void accumulate(Doubles data, int n, int rank) throws MPIException {
            win.accumulate(data.buffer(), n, MPI.DOUBLE, rank, 0, n, MPI.DOUBLE, MPI.SUM);
            win.flush(rank);
        }

        @Override
        public void fetchAndAdd(Doubles data, Doubles result, int rank) throws MPIException {
            win.fetchAndOp(data.buffer(), result.buffer(), MPI.DOUBLE, rank, 0, MPI.SUM);
            win.flush(rank);
        }

        @Override
        public void close() throws MPIException {
            win.unlockAll();
            win.free();
        }
    }
}
