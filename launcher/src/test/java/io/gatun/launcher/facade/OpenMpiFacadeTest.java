package io.gatun.launcher.facade;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.processes.Command;
import io.gatun.launcher.Launch;
import java.nio.file.Path;
import java.util.List;
import mpi.MPI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OpenMpiFacadeTest {
    /** The ranks get this JVM's class path, for AssertJ. */
    private static final List<String> JAVA =
            List.of("java", "-ea", "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"));

    private static Command job(int ranks, Class<?> main, Object... arguments) {
        return Launch.gatun("run", "-n", ranks, JAVA, main.getName(), List.of(arguments));
    }

    private static Command.Result run(int ranks, Class<?> main, Object... arguments) {
        return job(ranks, main, arguments).run();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 5, 8})
    void everyCheckPassesOnEveryRank(int ranks) {
        assertThat(run(ranks, Checks.class).assertSuccess()).hasSize(ranks).allMatch(line -> line.endsWith(" passed"));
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

    @Test
    void finalizeDeliversWhatIsInFlightAndKeepsBuffers() {
        run(2, Endings.class, "finalize").assertSuccess();
    }

    @Test
    void aMessagePasses2GiB() {
        run(2, Endings.class, "huge").assertSuccess();
    }

    @Test
    void noCallEndsAtAnInterrupt(@TempDir Path folder) {
        job(2, Interrupted.class, folder.resolve("file"))
                .env("GATUN_INTERFACES", "lo")
                .run()
                .assertSuccess();
    }

    @Test
    void aWildcardReceiveReportsADeathAndStaysActive() {
        var result = Launch.gatun("run", "--enable-recovery", "-n", 3, JAVA, Endings.class.getName(), "death")
                .run();
        assertThat(result.out()).as(result.err()).isEqualTo("survived\nsurvived\n");
    }

    @Test
    void oneSettingAcceptsWhatOnlyOpenMpiAccepts() {
        run(2, Endings.class, "strict").assertSuccess();
        job(2, Endings.class, "lenient").env("GATUN_LENIENT", true).run().assertSuccess();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 41})
    void aRankThatFinalizesInAShutdownHookExitsWithItsOwnStatus(int status) {
        var result = run(3, Endings.class, "hook", status);
        assertThat(result.status()).as(result.err()).isEqualTo(status);
    }
}
