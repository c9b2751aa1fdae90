package io.gatun;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.ProcessJob.Scenario;
import io.gatun.Scenarios.Pause;
import io.gatun.Scenarios.Survey;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Jobs across network namespaces. Needs root and iproute2. Left alone, the kernel would notice a cut in 15 minutes. */
@Tag("cluster")
@Timeout(90)
class SeveralHostsTest {
    private static final String SILENCE = "its host has not answered for 3 s (GATUN_NETWORK_TIMEOUT)";

    private final Hosts hosts = new Hosts();
    private ProcessJob job;

    @TempDir
    Path folder;

    @BeforeEach
    void createHosts() throws IOException {
        hosts.create(3);
    }

    @AfterEach
    void close() throws IOException {
        try (hosts) {
            if (job != null) {
                job.close();
            }
        }
    }

    private void start(Class<? extends Scenario> scenario, String interfaces, int... hostOfRank) throws IOException {
        Map<String, String> settings = new HashMap<>(Map.of("network.timeout", "3", "transports", "^verbs"));
        settings.put("interfaces", interfaces);
        job = new ProcessJob(folder, hostOfRank.length);
        for (int host : hostOfRank) {
            job.startNext(hosts.on(host), scenario, settings);
        }
    }

    private void startPause() throws Exception {
        start(Pause.class, "", 0, 1);
        job.expectAll("signal handlers unchanged");
        job.expectAll("connected by tcp");
    }

    private void cutAndExpectDeath(int host, int observer, int casualty) throws Exception {
        hosts.cut(host);
        long start = System.nanoTime();
        assertThat(job.nextLine(observer)).contains("rank " + casualty + " died (" + SILENCE);
        IO.println("A cut was reported after " + (System.nanoTime() - start) / 1_000_000 + " ms");
    }

    @Test
    void ranksShareMemoryWithinAHostAndUseTcpBetweenHostsUntilAnIdleLinkIsCut() throws Exception {
        start(Survey.class, "", 0, 1, 1, 2);
        job.expect(0, "self tcp tcp tcp");
        job.expect(1, "tcp self shm tcp");
        job.expect(2, "tcp shm self tcp");
        job.expect(3, "tcp tcp tcp self");

        cutAndExpectDeath(0, 3, 0);
        assertThat(job.nextLine(0)).contains("rank 1 died");
    }

    @Test
    void aDockerBridgeThatEveryHostHasAndADeadNetworkArePassedOver() throws Exception {
        for (int host = 0; host < 2; host++) {
            hosts.addDeadEnd(host, "docker0", "10.17.0.1/16");
            hosts.addDeadEnd(host, "ib0", "10.88.0." + (host + 1) + "/24");
        }
        start(Survey.class, "docker0,ib0,eth0", 0, 1);
        job.expect(0, "self tcp");
        job.expect(1, "tcp self");

        assertThat(hosts.sockets(0, "established")).hasLineCount(1).contains("10.77.0.2:");
    }

    @Test
    void aSubnetChoosesIpv6AndNothingElseListens() throws Exception {
        start(Survey.class, "fd77::/64", 0, 1);
        job.expect(0, "self tcp");

        assertThat(hosts.sockets(0, "established")).hasLineCount(1).contains("[fd77::2]:");
        assertThat(hosts.sockets(0, "listening")).hasLineCount(1).contains("[fd77::1]:");
    }

    @Test
    void hostsThatCannotReachEachOtherSayWhatWasTried() throws Exception {
        for (int host = 0; host < 2; host++) {
            hosts.addDeadEnd(host, "docker0", "10.17.0.1/16");
        }
        hosts.cut(1);
        start(Survey.class, "", 0, 1);

        assertThat(job.nextLine(0))
                .contains(
                        "rank 1 cannot be reached",
                        "10.77.0.2:",
                        "[fd77:0:0:0:0:0:0:2]:",
                        "skipped, because this host has that address too",
                        "shm: rank 1 is on another node");
    }

    @Test
    void aPauseOfThirtySecondsWithFullBuffersIsSurvived() throws Exception {
        startPause();
        Pause.drive(job, 30);
    }

    @Test
    void aCutIsNoticedWhileAPausedPeersBuffersAreFull() throws Exception {
        startPause();
        Pause.stall(job);
        Thread.sleep(8000); // The kernel's own window probes are several seconds apart by now.
        assertThat(job.isQuiet(0)).isTrue();
        assertThat(hosts.sockets(0, "established")).as("queued to send").containsPattern("^0 +[0-9]{5,} ");

        cutAndExpectDeath(1, 0, 1);
    }

    @Test
    void aCutIsNoticedWhileDataIsUnacknowledged() throws Exception {
        startPause();
        hosts.cut(1);
        job.cue(0);
        job.expect(0, "started");

        cutAndExpectDeath(1, 0, 1);
    }

    @Test
    void aShortOutageLosesNothing() throws Exception {
        job = new ProcessJob(folder, 2);
        job.startNext(hosts.on(0), Pause.class, Map.of("transports", "tcp"));
        job.startNext(hosts.on(1), Pause.class, Map.of("transports", "tcp"));
        job.expectAll("signal handlers unchanged");
        job.expectAll("connected by tcp");
        Pause.stall(job);
        hosts.cut(1);
        job.signal(1, "CONT");
        Thread.sleep(2000);
        hosts.mend(1);

        job.expectAll("all arrived");
    }
}
