package io.gatun.core.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.core.Settings;
import io.gatun.core.affinity.CpuQuota;
import io.gatun.core.support.Secrets;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BootstrapsTest {
    private static Bootstrap detect(Map<String, String> environment) {
        return Bootstraps.detect(new Settings(Map.of(), environment));
    }

    @Test
    void aBrokenStartNeverBecomesAJobOfOneRank() {
        assertThat(detect(Map.of("SLURM_NTASKS", "4")).size()).isEqualTo(1);
        assertThatThrownBy(() -> detect(Map.of("SLURM_STEP_NUM_TASKS", "4"))).hasMessageContaining("--mpi=pmi2");
        assertThatThrownBy(() -> detect(Map.of("GATUN_RANK", "0"))).hasMessageContaining("GATUN_SIZE is not set");
        assertThatThrownBy(() -> detect(Map.of("PMI_FD", "99999")))
                .hasMessageContaining("has not inherited that socket");
    }

    @Test
    void longValuesCrossPmiInPiecesThatSlurmCanRead() throws IOException {
        String replies = """
                cmd=response_to_init pmi_version=1 pmi_subversion=2 rc=0
                cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024
                cmd=my_kvsname kvsname=K
                cmd=put_result rc=0
                cmd=put_result msg=success
                cmd=get_result rc=0 value=mab
                cmd=get_result rc=0 value=ecd
                cmd=get_result rc=-1 msg=not_found
                """;
        ByteArrayOutputStream requests = new ByteArrayOutputStream();
        PmiManager pmi = new PmiManager(
                new ByteArrayInputStream(replies.getBytes(StandardCharsets.UTF_8)),
                requests,
                requests,
                Map.of("PMI_FD", "3", "PMI_RANK", "1", "PMI_SIZE", "2"));
        pmi.put("k", "x".repeat(700) + "y");
        assertThat(requests.toString(StandardCharsets.UTF_8).lines().skip(3))
                .containsExactly(
                        "cmd=put kvsname=K key=k-1-0 value=m" + "x".repeat(700),
                        "cmd=put kvsname=K key=k-1-1 value=ey");
        assertThat(pmi.get(0, "k")).isEqualTo("abcd");
        assertThatThrownBy(() -> pmi.get(0, "absent")).hasMessageContaining("not_found");
        assertThatThrownBy(pmi::fence).hasMessageContaining("closed the connection");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            here 0 g;here 1 g                  | 9   | false
            here 0 g;here 0 g                  | 9   | true
            here 0 g;there 0 g                 | 1   | false
            here 0-1 g;here 0 g                | 9   | false
            here 0-7 g;here 0 g;here 0 g       | 9   | true
            here 0-1 g;here 0-1 g;here 0-1 g   | 9   | true
            here 0-7 g;here 0-7 g              | 1.5 | true
            here 0-7 g;here 0-7 another        | 0.5 | false
            """)
    void ranksAreCrowdedUnlessEachCanHaveACpu(String ranks, double quota, boolean crowded) {
        assertThat(RanksOnHost.areCrowded(List.of(ranks.split(";", -1)), "here", new CpuQuota(quota, "g")))
                .isEqualTo(crowded);
    }

    @Test
    void aFailedGreetingClosesThePmiSocket() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            Map<String, String> withoutId = Map.of("PMI_PORT", "127.0.0.1:" + server.getLocalPort());
            assertThatThrownBy(() -> PmiManager.connect(withoutId)).hasMessageContaining("gave no PMI_ID");
            try (Socket rank = server.accept()) {
                rank.setSoTimeout(10_000);
                assertThat(rank.getInputStream().read()).isEqualTo(-1);
            }
        }
    }

    @Test
    void aCallerThatTricklesBytesHasOneDeadline() throws Exception {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback);
                Socket caller = new Socket(loopback, server.getLocalPort());
                Guest guest = new Guest(server.accept())) {
            ByteArrayOutputStream note = new ByteArrayOutputStream();
            new Wire(caller.getInputStream(), note).send(new Note(Note.Kind.JOIN, 1, 2, new byte[200]));
            FutureTask<?> admission =
                    new FutureTask<>(() -> guest.admit(Visit.invitation("secret"), Duration.ofMillis(200)));
            Thread.ofPlatform().daemon().start(admission);
            for (int i = 0; i < note.size() - 1 && !admission.isDone(); i++) {
                caller.getOutputStream().write(note.toByteArray()[i]);
                Thread.sleep(50);
            }
            assertThat(admission).isDone();
            assertThatThrownBy(admission::get).hasCauseInstanceOf(SocketTimeoutException.class);
        }
    }

    @Test
    void onlyAShutdownEndsTheWaitForACaller() throws Exception {
        String name = "gatun-test-" + Secrets.newText();
        // The kernel fails every accept on a connected socket, as it does when descriptors run out.
        try (LocalSocket _ = LocalSocket.listen(name);
                LocalSocket failing = LocalSocket.connect(name)) {
            FutureTask<?> accepting = new FutureTask<>(failing::accept);
            Thread.ofPlatform().daemon().start(accepting);
            assertThatThrownBy(() -> accepting.get(200, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
            failing.shutdown();
            assertThatThrownBy(accepting::get).hasRootCauseMessage("the socket is shut down");
        }
    }
}
