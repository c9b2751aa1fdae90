package io.gatun.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code verbs/test-in-guest} compiles the example, which would take long in the guest. */
@Tag("rdma")
class EchoExampleTest {
    private final List<Process> processes = new ArrayList<>();

    @AfterEach
    void stop() {
        processes.forEach(Process::destroyForcibly);
    }

    @Test
    void theClientGetsItsTextBack() throws Exception {
        Process server = start("0");
        String greeting = server.inputReader().readLine();
        assertThat(greeting).startsWith("listening on port ");
        Process client = start(greeting.replaceAll("\\D", ""), "hello, world");
        assertThat(client.inputReader().lines()).containsExactly("echo: hello, world");
        assertThat(List.of(client.waitFor(), server.waitFor())).containsOnly(0);
    }

    private Process start(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), "RdmaEcho", Side.GUEST_ADDRESS));
        command.addAll(List.of(arguments));
        processes.add(new ProcessBuilder(command).redirectErrorStream(true).start());
        return processes.getLast();
    }
}
