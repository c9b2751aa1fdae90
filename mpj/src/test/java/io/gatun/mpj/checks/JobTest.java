package io.gatun.mpj.checks;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The API is static, so each rank is a JVM, and one job runs all {@link Checks}. */
class JobTest {
    @ParameterizedTest
    @CsvSource({"1, shm", "2, shm", "3, tcp", "4, shm"})
    void everyCheckPassesOnEveryRank(int size, String transport, @TempDir Path folder) throws Exception {
        assertPasses(Checks.class, size, transport, folder);
    }

    @Test
    void aWildcardReceiveReportsADeathAndStaysActive(@TempDir Path folder) throws Exception {
        assertPasses(Survivors.class, 3, "shm", folder);
    }

    private static void assertPasses(Class<?> main, int size, String transport, Path folder) throws Exception {
        ProcessBuilder java = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+PerfDisableSharedMem",
                        "-Dslf4j.internal.verbosity=ERROR",
                        "-Djdk.serialFilter=!" + ObjectChecks.Forbidden.class.getName(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        main.getName())
                .redirectErrorStream(true);
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            java.environment()
                    .putAll(Map.of(
                            "GATUN_SIZE",
                            Integer.toString(size),
                            "GATUN_RENDEZVOUS",
                            "127.0.0.1:" + free.getLocalPort(),
                            "GATUN_SECRET",
                            UUID.randomUUID().toString(),
                            "GATUN_TRANSPORTS",
                            transport,
                            "GATUN_INTERFACES",
                            "lo"));
        }
        List<Process> ranks = new ArrayList<>();
        try {
            for (int rank = 0; rank < size; rank++) {
                java.environment().put("GATUN_RANK", Integer.toString(rank));
                ranks.add(java.redirectOutput(folder.resolve("rank" + rank).toFile())
                        .start());
            }
            List<String> outputs = new ArrayList<>();
            for (Process rank : ranks) {
                outputs.add(rank.waitFor() + ": " + Files.readString(folder.resolve("rank" + outputs.size())));
            }
            assertThat(outputs).containsOnly("0: passed\n");
        } finally {
            ranks.forEach(Process::destroyForcibly);
        }
    }
}
