package io.gatun.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.processes.Command;
import io.gatun.launcher.programs.Orphans;
import io.gatun.launcher.programs.Unwatched;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A rank dies before it has any link, so only whoever started the job can tell that it did not close. */
class RecoveryTest {
    private static void assertRecovered(String output) {
        assertThat(output.lines())
                .containsExactlyInAnyOrder(
                        "receive from any rank, tag 0: rank 1 died (it ended without closing its job)",
                        "receive from rank 2, tag 0: rank 2 revoked the communicator; the first to die was rank 1",
                        "agreed false, failed [rank 1], sum 2",
                        "agreed false, failed [rank 1], sum 2");
    }

    @Test
    void underOurLauncher() {
        Command.Result result = Launch.gatun("run", "--enable-recovery", "-n", 3, Launch.java(Orphans.class))
                .run();
        assertThat(result.assertFailure(3)).contains("rank 1", "exited with status 3");
        assertRecovered(result.out());
    }

    @Test
    void embeddedAndOnTcp() throws IOException {
        assertRecovered(runEmbedded(Orphans.class));
    }

    @Test
    void embeddedOnceRankZeroHasLeft() throws IOException {
        assertThat(runEmbedded(Unwatched.class).lines()).containsExactly("failed [rank 1]");
    }

    /** Returns what the survivors printed. */
    private static String runEmbedded(Class<?> program) throws IOException {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        try (Command.Running zero = embedded(program, 0, port);
                Command.Running one = embedded(program, 1, port);
                Command.Running two = embedded(program, 2, port)) {
            List<Command.Result> results = List.of(zero.await(), one.await(), two.await());
            assertThat(results).map(Command.Result::status).containsExactly(0, 3, 0);
            return results.getFirst().out() + results.getLast().out();
        }
    }

    private static Command.Running embedded(Class<?> program, int rank, int port) {
        return Command.of(Launch.plainJava(program))
                .env("GATUN_RANK", rank)
                .env("GATUN_SIZE", 3)
                .env("GATUN_RENDEZVOUS", "127.0.0.1:" + port)
                .env("GATUN_SECRET", "the secret of the job on port " + port)
                .env("GATUN_TRANSPORTS", "tcp")
                .start();
    }
}
