package io.gatun.launcher.mapping;

import io.gatun.core.affinity.CpuSet;

/**
 * Where one rank runs.
 *
 * @param program the index of its program among those of the job
 */
public record Placement(int rank, int program, Host host, CpuSet cpus) {}
