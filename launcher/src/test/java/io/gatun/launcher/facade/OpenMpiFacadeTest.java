package io.gatun.launcher.facade;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.launcher.Launch;
import java.util.List;
import mpi.MPI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OpenMpiFacadeTest {
    /** The ranks get this JVM's class path, for AssertJ. */
    private static Launch.Result run(int ranks, Class<?> main, Object... arguments) {
        List<String> java =
                List.of("java", "-ea", "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"));
        return Launch.gatun("run", "-n", ranks, java, main.getName(), List.of(arguments))
                .run();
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
}
