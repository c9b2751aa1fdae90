package io.gatun.launcher;

import io.gatun.core.affinity.CpuSet;
import io.gatun.core.affinity.CpuTopology;
import io.gatun.core.affinity.Level;
import io.gatun.core.control.JobIdentity;
import io.gatun.launcher.JobRequest.Program;
import io.gatun.launcher.mapping.Placement;
import io.gatun.launcher.rank.Installation;
import io.gatun.launcher.rank.RankPlan;
import io.gatun.supervisor.JavaCommand;
import io.gatun.supervisor.RankSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Turns placements into plans: compiles each source file once, and works out each rank's environment. */
final class Planner {
    private final List<Program> programs;
    private final String api;
    private final List<String> classesOfProgram = new ArrayList<>();

    Planner(JobRequest request) throws IOException {
        programs = request.programs;
        api = request.options.value(RunOption.API).orElse(Installation.DEFAULT_API);
        String classPath = Installation.classPath(api);
        Map<Path, String> compiled = new HashMap<>();
        for (Program program : programs) {
            Optional<JavaCommand> java = sourceCommand(program);
            Path source = java.isEmpty() ? null : java.get().sourceFile().orElse(null);
            if (source != null && !compiled.containsKey(source)) {
                compiled.put(source, Dialects.compile(source, java.get(), api, classPath));
            }
            classesOfProgram.add(compiled.getOrDefault(source, ""));
        }
    }

    /** Any other command may name files that only the ranks' hosts have, so it is not looked into here. */
    private static Optional<JavaCommand> sourceCommand(Program program) throws IOException {
        if (program.command().stream().noneMatch(word -> word.endsWith(".java") || word.startsWith("@"))) {
            return Optional.empty();
        }
        Path directory = Files.isDirectory(program.directory())
                ? program.directory()
                : Path.of("").toAbsolutePath();
        return JavaCommand.parse(program.command(), program.environment(), directory);
    }

    /** Adds to a rank's failure what the command line could have caused. */
    String explain(String failure) {
        return Dialects.explain(failure, api);
    }

    /** The plans for all ranks of one host. */
    List<RankPlan> plan(JobIdentity job, List<Placement> ranks, CpuTopology topology) {
        List<CpuSet> bindings = ranks.stream().map(Placement::cpus).toList();
        CpuSet unused = topology.cpus().minus(CpuSet.unionOf(bindings));
        List<RankPlan> plans = new ArrayList<>();
        for (Placement rank : ranks) {
            Program program = programs.get(rank.program());
            Map<String, String> environment = new HashMap<>(program.environment());
            environment.putAll(
                    RankSpec.placeVariables(rank.rank(), job.size(), plans.size(), ranks.size(), rank.program()));
            RankSpec spec = new RankSpec(
                    rank.rank(),
                    program.command(),
                    environment,
                    program.directory(),
                    rank.cpus().equals(topology.cpus()) ? CpuSet.EMPTY : rank.cpus(),
                    classesOfProgram.get(rank.program()));
            CpuSet near = CpuSet.unionOf(topology.parts(Level.NUMA_NODE, rank.cpus()));
            plans.add(new RankPlan(job, api, spec, unused.intersection(near)));
        }
        return plans;
    }
}
