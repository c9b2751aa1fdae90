package io.gatun.benchmarks;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.gatun.benchmarks.programs.Calls;
import io.gatun.benchmarks.rank.Memory;
import io.gatun.benchmarks.rank.MpiApi;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

/** The command {@code gatun bench jit}. Unlike times, its counts hardly depend on what else the machine does. */
@CommandLine.Command(
        name = "jit",
        description = "Counts the bytecode compiled and the deoptimisations in fresh JVMs. Default: each sweep.",
        sortOptions = false)
final class Compilations implements Callable<Integer> {
    private static final List<String> FLAGS = List.of("-XX:+CITime", "-Xlog:deoptimization=debug:stdout:pid");
    private static final Pattern COMPILED = Pattern.compile("Total compiled bytecodes\\s*:\\s*(\\d+)");
    private static final Pattern TRAP = Pattern.compile("\\[(\\d+)] cid=");

    @Mixin
    Selection selection = new Selection();

    /** Each count is that of the rank in which it is highest. Inlined code counts each time that it is compiled. */
    record Counts(String name, String memory, long bytes, long deoptimisations) {
        static Counts parse(String name, String memory, String output) {
            long bytes = COMPILED.matcher(output)
                    .results()
                    .mapToLong(match -> Long.parseLong(match.group(1)))
                    .max()
                    .orElseThrow(() -> new BenchException("the JVMs of %s printed no -XX:+CITime".formatted(name)));
            long traps = TRAP
                    .matcher(output)
                    .results()
                    .collect(groupingBy(match -> match.group(1), counting()))
                    .values()
                    .stream()
                    .reduce(0L, Math::max);
            return new Counts(name, memory, bytes, traps);
        }
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Table table = new Table(List.of("case", "memory", "compiled KB", "deoptimisations"));
        for (Counts counts : count()) {
            table.add(List.of(
                    counts.name(),
                    counts.memory(),
                    Table.number(counts.bytes() / 1e3, 0),
                    Long.toString(counts.deoptimisations())));
        }
        System.out.print(table.markdown());
        return 0;
    }

    List<Counts> count() throws IOException, InterruptedException {
        if (selection.patterns.isEmpty()) {
            selection.patterns = List.of(Calls.SWEEP + "*");
        }
        selection.jvmFlags =
                Stream.concat(FLAGS.stream(), selection.jvmFlags.stream()).toList();
        selection.complete(List.of(MpiApi.NAME), List.of(Memory.values()));
        List<Counts> all = new ArrayList<>();
        for (Side side : JavaSides.gatun(selection)) {
            for (Job job : side.jobs()) {
                all.add(Counts.parse(job.first().name(), job.memory(), side.output(job, Side.NO_HOP)));
            }
        }
        return all;
    }
}
