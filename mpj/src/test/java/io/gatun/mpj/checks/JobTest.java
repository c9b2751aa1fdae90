package io.gatun.mpj.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.processes.Command;
import io.gatun.core.processes.ProcessRanks;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The API is static, so each rank is a JVM, and one job runs all {@link Checks}. */
class JobTest {
    @ParameterizedTest
    @CsvSource({"1, shm", "2, shm", "3, tcp", "4, shm"})
    void everyCheckPassesOnEveryRank(int size, String transport) {
        assertPasses(Checks.class, size, transport);
    }

    @Test
    void aWildcardReceiveReportsADeathAndStaysActive() {
        assertPasses(Survivors.class, 3, "shm");
    }

    private static void assertPasses(Class<?> main, int size, String transport) {
        String filter = "-Djdk.serialFilter=!" + ObjectChecks.Forbidden.class.getName();
        Command java = Command.of(Command.JAVA, "-Dslf4j.internal.verbosity=ERROR", filter, main.getName());
        assertThat(ProcessRanks.assertSuccess(size, java.env("GATUN_TRANSPORTS", transport)))
                .hasSize(size)
                .containsOnly("passed");
    }
}
