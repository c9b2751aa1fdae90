package io.gatun.core.bootstrap;

import io.gatun.core.affinity.Affinity;
import io.gatun.core.affinity.CpuQuota;
import io.gatun.core.affinity.CpuSet;
import io.gatun.core.network.HostKey;
import java.util.ArrayList;
import java.util.List;

/** The ranks that share this rank's machine. They are asked, since a rank's own binding tells nothing of the others'. */
public final class RanksOnHost {
    private RanksOnHost() {}

    /** Whether they outnumber their CPUs or this rank's quota. All ranks call it, as it is an exchange. */
    public static boolean areCrowded(Bootstrap bootstrap) {
        if (bootstrap.size() == 1) {
            return false;
        }
        // Containers of one kernel share its CPUs, whatever else they do not share.
        String kernel = HostKey.kernel();
        CpuQuota quota = CpuQuota.current();
        List<String> all = bootstrap.allGather(
                String.join(" ", kernel, Affinity.ofCurrentThread().toString(), quota.group()));
        return areCrowded(all, kernel, quota);
    }

    static boolean areCrowded(List<String> all, String kernel, CpuQuota quota) {
        List<CpuSet> bindings = new ArrayList<>();
        int sharingQuota = 0;
        for (String text : all) {
            String[] fields = text.split(" ", 3);
            if (fields[0].equals(kernel)) {
                bindings.add(CpuSet.parse(fields[1]));
                sharingQuota += fields[2].equals(quota.group()) ? 1 : 0;
            }
        }
        return sharingQuota > Math.max(1, quota.cpus()) || Crowding.isShortOfCpus(bindings);
    }
}
