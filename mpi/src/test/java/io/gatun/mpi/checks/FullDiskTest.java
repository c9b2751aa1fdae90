package io.gatun.mpi.checks;

import static io.gatun.mpi.checks.Checks.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.processes.Command;
import io.gatun.core.processes.ProcessRanks;
import java.nio.file.Path;
import java.util.List;
import mpi.Datatype;
import mpi.File;
import mpi.MPI;
import mpi.MPIException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a file system of 64 KiB, which only root can mount. */
@Tag("cluster")
class FullDiskTest {
    @Test
    void everyKindOfWriteReportsItAndEarlierWritesStay(@TempDir Path folder) {
        String script = "mount -t tmpfs -o size=64k tmpfs \"$0\" && exec \"$@\"";
        var job = List.of(Command.JAVA, Job.class.getName(), folder.resolve("data"));
        Command mounted = Command.of("unshare", "--mount", "sh", "-c", script, folder, job);
        assertThat(mounted.run().assertSuccess()).containsExactly("passed", "passed", "passed");
    }

    /** Starts the ranks where the file system is mounted. */
    static final class Job {
        public static void main(String[] args) {
            ProcessRanks.assertSuccess(3, ProcessRanks.java(Ranks.class, args[0]))
                    .forEach(System.out::println);
        }
    }

    static final class Ranks {
        public static void main(String[] args) throws MPIException {
            MPI.Init(args);
            int rank = MPI.COMM_WORLD.getRank();
            int[] much = new int[100_000];
            File file = new File(MPI.COMM_WORLD, args[0], MPI.MODE_WRONLY | MPI.MODE_CREATE);
            file.setView(4L * rank, MPI.INT, Checks.committed(Datatype.createResized(MPI.INT, 0, 12)), "native");
            file.writeAll(new int[] {rank + 1}, 1, MPI.INT);
            assertFails(MPI.ERR_NO_SPACE, () -> file.writeAll(much, much.length, MPI.INT), args[0]);
            assertFails(MPI.ERR_NO_SPACE, () -> file.write(much, much.length, MPI.INT), args[0]);
            assertFails(
                    MPI.ERR_NO_SPACE,
                    () -> file.iWrite(MPI.newIntBuffer(9), 9, MPI.INT).waitFor());
            assertFails(MPI.ERR_NO_SPACE, () -> file.preallocate(1 << 20));
            file.close();
            File again = new File(MPI.COMM_WORLD, args[0], MPI.MODE_RDONLY);
            again.read(much, 3, MPI.INT);
            assertThat(much).startsWith(1, 2, 3);
            again.close();
            MPI.Finalize();
            System.out.println("passed");
        }
    }
}
