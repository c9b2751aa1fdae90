package io.gatun.core.bootstrap;

import io.gatun.core.affinity.CpuSet;
import java.util.Arrays;
import java.util.List;

/** Tells whether the ranks of one machine can all run at once. If not, a waiting rank must yield, not spin. */
final class Crowding {
    private final List<CpuSet> bindings;
    private final int[] rankOnCpu = new int[CpuSet.LIMIT];

    private Crowding(List<CpuSet> bindings) {
        this.bindings = bindings;
        Arrays.fill(rankOnCpu, -1);
    }

    /** Whether ranks with these bindings cannot each have a CPU of their own. */
    static boolean isShortOfCpus(List<CpuSet> bindings) {
        Crowding matching = new Crowding(bindings);
        for (int rank = 0; rank < bindings.size(); rank++) {
            if (!matching.seat(rank, new boolean[CpuSet.LIMIT])) {
                return true;
            }
        }
        return false;
    }

    /** Bipartite matching: takes a free CPU, or one whose rank can move elsewhere. */
    private boolean seat(int rank, boolean[] tried) {
        int[] cpus = bindings.get(rank).stream().toArray();
        for (int cpu : cpus) {
            if (rankOnCpu[cpu] < 0) {
                rankOnCpu[cpu] = rank;
                return true;
            }
        }
        for (int cpu : cpus) {
            if (!tried[cpu]) {
                tried[cpu] = true;
                if (seat(rankOnCpu[cpu], tried)) {
                    rankOnCpu[cpu] = rank;
                    return true;
                }
            }
        }
        return false;
    }
}
