package io.gatun.launcher.mapping;

import io.gatun.core.control.JoinInfo;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A host's room for ranks.
 *
 * @param count how many it gets before the next host gets any, or {@link #PER_CORE}
 * @param limit how many it may get at most
 */
public record Slots(Host host, int count, int limit) {
    public static final int PER_CORE = -1;
    public static final int NO_LIMIT = JoinInfo.MAX_RANKS;

    public Slots(Host host, int count) {
        this(host, count, NO_LIMIT);
    }

    /** Adds up the entries of each host, in which one with no count means one slot. A lone entry stays as it is. */
    public static List<Slots> merge(List<Slots> entries) {
        Map<Host, Slots> merged = new LinkedHashMap<>();
        for (Slots entry : entries) {
            merged.merge(entry.host, entry, Slots::plus);
        }
        return List.copyOf(merged.values());
    }

    private Slots plus(Slots other) {
        int sum = (count == PER_CORE ? 1 : count) + (other.count == PER_CORE ? 1 : other.count);
        return new Slots(host, Math.min(sum, NO_LIMIT), Math.min(limit + other.limit, NO_LIMIT));
    }
}
