package io.gatun.benchmarks.rank;

import static io.gatun.core.data.Datatype.DOUBLE;

import io.gatun.Communicator;
import io.gatun.file.OpenMode;
import io.gatun.file.ParallelFile;
import io.gatun.file.Position;
import io.gatun.file.View;
import java.nio.file.Path;
import mpi.Datatype;
import mpi.File;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/** A new file of doubles, which is deleted when it is closed. All calls are collective. */
public interface StridedFile {
    /** Gives each rank so many blocks, which take turns with those of the others. */
    void interleave(int blocks, int block) throws Exception;

    void writeAll(Doubles data, int n) throws Exception;

    /** Reads the first doubles of the file, whoever wrote them. Ends the interleaving. */
    void readWhole(Doubles data, int n) throws Exception;

    void close() throws Exception;

    /** Through Gatun's own API. */
    final class Own implements StridedFile {
        private final Communicator world;
        private final ParallelFile file;

        Own(Communicator world, Path path) {
            this.world = world;
            file = ParallelFile.open(
                    world,
                    path,
                    OpenMode.READ,
                    OpenMode.WRITE,
                    OpenMode.CREATE,
                    OpenMode.EXCLUSIVE,
                    OpenMode.DELETE_ON_CLOSE);
        }

        @Override
        public void interleave(int blocks, int block) {
            long bytes = block * DOUBLE.size();
            file.setView(new View(world.rank() * bytes, DOUBLE, DOUBLE.vector(blocks, block, world.size() * bytes)));
        }

        @Override
        public void writeAll(Doubles data, int n) {
            file.writeAll(Position.at(0), data.segment(), 0, n, DOUBLE);
        }

        @Override
        public void readWhole(Doubles data, int n) {
            file.setView(View.BYTES);
            file.read(Position.at(0), data.segment(), 0, n, DOUBLE);
        }

        @Override
        public void close() {
            file.close();
        }
    }

    /** Through the package {@code mpi}. */
    final class Standard implements StridedFile {
        private final Intracomm world;
        private final File file;

        Standard(Intracomm world, Path path) throws MPIException {
            this.world = world;
            int mode = MPI.MODE_RDWR | MPI.MODE_CREATE | MPI.MODE_EXCL | MPI.MODE_DELETE_ON_CLOSE;
            file = new File(world, path.toString(), mode);
        }

        @Override
        public void interleave(int blocks, int block) throws MPIException {
            Datatype pattern = Datatype.createVector(blocks, block, block * world.getSize(), MPI.DOUBLE);
            pattern.commit();
            file.setView((long) world.getRank() * block * Double.BYTES, MPI.DOUBLE, pattern, "native");
            pattern.free();
        }

        @Override
        public void writeAll(Doubles data, int n) throws MPIException {
            file.writeAtAll(0, data.message(), n, MPI.DOUBLE);
        }

        @Override
        public void readWhole(Doubles data, int n) throws MPIException {
            file.setView(0, MPI.DOUBLE, MPI.DOUBLE, "native");
            file.readAt(0, data.message(), n, MPI.DOUBLE);
        }

        @Override
        public void close() throws MPIException {
            file.close();
        }
    }
}
