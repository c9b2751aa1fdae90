package io.gatun.supervisor;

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
        int rank, List<String> command, Map<String, String> environment, Path directory, CpuSet cpus, String classes) {
    /** The variables from which scripts and programs that were written for Open MPI learn their place. */
    public static Map<String, String> placeVariables(int rank, int size, int localRank, int localSize, int program) {
        return Map.of(
                "OMPI_COMM_WORLD_RANK", Integer.toString(rank),
                "OMPI_COMM_WORLD_SIZE", Integer.toString(size),
                "OMPI_COMM_WORLD_LOCAL_RANK", Integer.toString(localRank),
                "OMPI_COMM_WORLD_LOCAL_SIZE", Integer.toString(localSize),
                "OMPI_MCA_orte_app_num", Integer.toString(program));
    }
}
