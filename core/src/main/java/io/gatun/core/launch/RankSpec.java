package io.gatun.core.launch;

import io.gatun.core.affinity.CpuSet;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * How to start one rank.
 *
 * @param environment variables to add to those of this process
 * @param cpus where the process runs; empty for wherever this one may
 * @param classes what {@link CompiledClasses#encode} made of a source-file program; otherwise empty
 */
public record RankSpec(
        int rank, List<String> command, Map<String, String> environment, Path directory, CpuSet cpus, String classes) {}
