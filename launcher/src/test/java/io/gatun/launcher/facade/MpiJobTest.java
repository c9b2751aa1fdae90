package io.gatun.launcher.facade;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.processes.Command;
import io.gatun.launcher.Launch;
import io.gatun.mpi.checks.Endings;
import java.util.List;
import mpi.MPI;
import mpi.MPIException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the launcher tells a job of the package mpi, and the status with which it ends one. */
class MpiJobTest {
    private static Command.Result run(int ranks, Class<?> main, Object... arguments) {
        // The ranks get this JVM's class path, for AssertJ.
        var java = List.of("java", "-ea", "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"));
        return Launch.gatun("run", "-n", ranks, java, main.getName(), List.of(arguments))
                .run();
    }

    @Test
    void anErrorEndsTheJobWithItsClassAsTheStatus() {
        var result = run(2, Endings.class, "fatal");
        assertThat(result.status()).isEqualTo(MPI.ERR_RANK);
        assertThat(result.err())
                .contains("MPI_ERR_RANK", "42", "in recv at", "Endings.java")
                .hasLineCount(1);
    }

    @Test
    void abortEndsTheJobWithItsStatus() {
        assertThat(run(2, Endings.class, "abort").status()).isEqualTo(23);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 41})
    void aRankThatFinalizesInAShutdownHookExitsWithItsOwnStatus(int status) {
        var result = run(3, Endings.class, "hook", status);
        assertThat(result.status()).as(result.err()).isEqualTo(status);
    }

    @Test
    void theEnvironmentHasEachRanksProgramAndPlace() {
        run(2, Place.class).assertSuccess();
    }

    static final class Place {
        public static void main(String[] args) throws MPIException {
            MPI.Init(args);
            int rank = MPI.COMM_WORLD.getRank();
            int size = MPI.COMM_WORLD.getSize();
            assertThat(MPI.INFO_ENV.get("command")).isEqualTo(Place.class.getName());
            assertThat(List.of(Thread.currentThread().getStackTrace()).getLast().getClassName())
                    .isEqualTo(Place.class.getName());
            assertThat(System.getenv("OMPI_COMM_WORLD_RANK"))
                    .isEqualTo("" + rank)
                    .isEqualTo(System.getenv("OMPI_COMM_WORLD_LOCAL_RANK"));
            assertThat(System.getenv("OMPI_COMM_WORLD_SIZE"))
                    .isEqualTo("" + size)
                    .isEqualTo(System.getenv("OMPI_COMM_WORLD_LOCAL_SIZE"));
            MPI.Finalize();
        }
    }
}
