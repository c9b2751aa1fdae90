package io.gatun.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.benchmarks.Compilations.Counts;
import io.gatun.benchmarks.rank.Memory;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Guards the speed of a fresh JVM. {@code bin/gatun bench jit} prints the same counts. */
class CompilationsTest {
    private static final long MAX_DEOPTIMISATIONS = 70;

    @Tag("cluster")
    @Timeout(300)
    @ParameterizedTest
    @CsvSource({
        "sweep_latency, HEAP, 100000",
        "sweep_allreduce, NATIVE, 100000",
        "sweep_alltoall, LIBRARY, 150000",
        "sweep_bcast, HEAP, 80000"
    })
    void aSweepGivesTheJitLittleWork(String name, Memory memory, long mostBytes) throws Exception {
        System.setProperty("gatun.home", System.getProperty("project.root"));
        Compilations command = new Compilations();
        command.selection.patterns = List.of(name);
        command.selection.memories = List.of(memory);

        Counts counts = command.count().getFirst();

        assertThat(counts.bytes()).as("%s", counts).isBetween(1L, mostBytes);
        assertThat(counts.deoptimisations()).as("%s", counts).isBetween(1L, MAX_DEOPTIMISATIONS);
    }

    @Test
    void takesEachCountFromTheRankWithMost() {
        String output = """
                [71] cid=5 pc=0x1, relative_pc=0x2, a.B.c()V @ 1 unstable_if reinterpret
                [72] cid=6 pc=0x1, relative_pc=0x2, a.B.c()V @ 1 unstable_if reinterpret
                [71] cid=7 osr pc=0x1, relative_pc=0x2, a.B.d()V @ 9 class_check maybe_recompile
                  Total compiled bytecodes  :     900 bytes
                  Total compiled bytecodes  :    1200 bytes
                """;

        assertThat(Counts.parse("a", "heap", output)).isEqualTo(new Counts("a", "heap", 1200, 2));
    }
}
