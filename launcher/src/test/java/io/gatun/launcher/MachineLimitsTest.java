package io.gatun.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.affinity.CpuSet;
import io.gatun.core.affinity.CpuTopology;
import io.gatun.core.affinity.Level;
import io.gatun.core.processes.Command;
import io.gatun.launcher.programs.Traffic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a machine offers, held against hwloc, and what happens when it lacks something. */
@Tag("cluster")
class MachineLimitsTest {
    private static final Map<Level, String> HWLOC_NAMES = Map.of(
            Level.SOCKET,
            "package",
            Level.NUMA_NODE,
            "numa",
            Level.L3_GROUP,
            "l3",
            Level.CORE,
            "core",
            Level.HARDWARE_THREAD,
            "pu");
    private static final String LIST_PARTS = """
            for part in $(seq 0 $(($(hwloc-calc --number-of $0 all) - 1))); do
              hwloc-calc --physical-output --intersect pu $0:$part
            done""";

    @TempDir
    Path folder;

    @Test
    void hwlocNumbersThePartsAsWeDo() throws IOException {
        List<Machine> machines =
                List.of(Machine.TWO_BY_FOUR, Machine.FOUR_SOCKETS, Machine.THREADS_APART, Machine.THREADS_ADJACENT);
        for (Machine machine : machines) {
            Path root = machine.write(folder.resolve("machine" + machines.indexOf(machine)));
            for (CpuSet allowed :
                    List.of(machine.cpus(), machine.cpus().intersection(CpuSet.parse("1,2,4,7,9,11,13")))) {
                Machine.confine(root, allowed);
                HWLOC_NAMES.forEach((level, name) -> assertThat(Command.of("sh", "-c", LIST_PARTS, name)
                                .env("HWLOC_FSROOT", root)
                                .env("HWLOC_COMPONENTS", "linux,stop")
                                .run()
                                .assertSuccess())
                        .map(CpuSet::parse)
                        .as("%s of %s within %s", level, machine, allowed)
                        .isEqualTo(CpuTopology.read(root, allowed).parts(level)));
            }
        }
    }

    /** The limit is a file in a private mount, so no real control group is changed. */
    @Test
    void aQuotaOfOneCpuMakesTwoRanksCrowded() {
        String script =
                "mount -t tmpfs tmpfs /sys/fs/cgroup && echo '100000 100000' >/sys/fs/cgroup/cpu.max && exec \"$@\"";
        List<Object> limited =
                List.of(OtherLaunchersTest.SCRIPTS.resolve("isolated"), "sh", "-c", script, "sh", Launch.GATUN, "run");
        assertThat(Command.of(limited, "-n", 2, Launch.java(Traffic.class))
                        .run()
                        .assertSuccess())
                .hasSize(2)
                .allMatch(line -> line.endsWith("crowded true"));
        assertThat(Command.of(limited, "echo", "rank").run().assertSuccess()).hasSize(1);
    }

    @Test
    void withNoRecentJdkTheMessageSaysHowToGetOne() {
        String script = """
                while JAVA_HOME=$(unset JAVA_HOME; . "${0%/*}/find-jdk.sh" 2>/dev/null; echo "$JAVA_HOME"); do
                  mount -t tmpfs tmpfs "$JAVA_HOME" || exit
                done
                exec "$0" classpath""";
        Command.Result result = Command.of(
                        OtherLaunchersTest.SCRIPTS.resolve("isolated"), "sh", "-c", script, Launch.GATUN)
                .run();
        assertThat(result.assertFailure(1)).contains("no JDK 25 was found", "adoptium.net");
    }
}
