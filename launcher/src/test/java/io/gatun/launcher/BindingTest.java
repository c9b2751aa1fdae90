package io.gatun.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.affinity.CpuSet;
import io.gatun.core.affinity.CpuTopology;
import io.gatun.core.affinity.Level;
import io.gatun.core.processes.Command;
import io.gatun.launcher.programs.Threads;
import io.gatun.launcher.programs.Traffic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real bindings on this machine, read back from the kernel. */
class BindingTest {
    private static final List<String> SHOW_MASK =
            List.of("sed", "-n", "s/Cpus_allowed_list:\\s*//p", "/proc/self/status");

    private final CpuTopology machine = CpuTopology.current();

    @TempDir
    Path folder;

    @Test
    void eachRankIsBoundAsReported() {
        Command.Result result =
                Launch.gatun("run", "-l", "--report-bindings", SHOW_MASK).run();
        List<String> reported = result.err()
                .lines()
                .map(line -> line.replaceFirst("gatun: rank (\\d+) on .*, CPUs (\\S+).*", "[$1] $2"))
                .toList();
        assertThat(result.out().lines()).isNotEmpty().containsExactlyInAnyOrderElementsOf(reported);
        List<CpuSet> shares = reported.stream()
                .map(line -> CpuSet.parse(line.replaceFirst(".* ", "")))
                .toList();
        assertThat(CpuSet.unionOf(shares)).isEqualTo(machine.cpus());
        assertThat(shares.stream().mapToInt(CpuSet::size).sum())
                .isEqualTo(machine.cpus().size());
    }

    @Test
    void overlappingSlotsBindAsWrittenAndCountAsCrowded() throws IOException {
        Path file = Files.writeString(folder.resolve("ranks"), "rank 0=localhost slot=0\nrank 1=localhost slot=p0:0\n");
        CpuSet core = machine.parts(Level.CORE).getFirst();
        boolean crowded = core.size() == 1 || machine.quota() < 2;
        assertThat(Launch.gatun("run", "-rf", file, Launch.java(Traffic.class))
                        .run()
                        .assertSuccess())
                .hasSize(2)
                .allMatch(line -> line.endsWith("on CPUs " + core + ", crowded " + crowded));
    }

    @Test
    void coresAreNumberedWithinTheAllowedCpus() throws IOException {
        CpuSet last = machine.parts(Level.HARDWARE_THREAD).getLast();
        Path file = Files.writeString(folder.resolve("ranks"), "rank 0=localhost slot=0\nrank 1=localhost slot=0:*\n");
        assertThat(Command.of("taskset", "-c", last, Launch.GATUN, "run", "-rf", file, SHOW_MASK)
                        .run()
                        .assertSuccess())
                .containsExactly(last.toString(), last.toString());
    }

    @Test
    void theCompilerMayUseCpusThatNoRankHas() {
        CpuSet own = machine.parts(Level.HARDWARE_THREAD).getFirst();
        CpuSet near = machine.parts(Level.NUMA_NODE, own).getFirst();
        assertThat(Launch.gatun("run", "-n", 1, "--bind-to", "hwthread", Launch.java(Threads.class))
                        .run()
                        .assertSuccess())
                .containsExactly("main " + own, "worker " + own, "processors 1", "compiler " + near);
    }
}
