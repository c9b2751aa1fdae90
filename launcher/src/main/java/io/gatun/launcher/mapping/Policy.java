package io.gatun.launcher.mapping;

import io.gatun.core.affinity.CpuSet;
import io.gatun.core.affinity.Level;
import io.gatun.launcher.input.BadInput;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What {@code --map-by} and {@code --bind-to} ask for. */
public final class Policy {
    private static final String UNITS = "hwthread, core, l3cache, numa or socket";

    /** Whether consecutive ranks go to different hosts. */
    boolean byNode;
    /** The parts that a host's ranks are dealt to; null for the host as a whole. */
    @Nullable
    Level mapUnit;
    /** The N of {@code ppr:N:unit}, or 0. */
    int ranksPerUnit;
    /** The n of {@code :PE=n}, or 0. */
    int cpusPerRank;
    /** Null to follow the mapping. */
    @Nullable
    Level bindUnit;

    boolean unbound;
    boolean strict;
    Level cpu = Level.CORE;

    /** Either text may be empty. */
    public Policy(String mapBy, String bindTo) {
        List<String> bind = fields(bindTo);
        switch (bind.getFirst()) {
            case "" -> {}
            case "none" -> unbound = true;
            default -> bindUnit = unit(bind.getFirst(), "--bind-to takes none, ");
        }
        for (String modifier : bind.subList(1, bind.size())) {
            if (!modifier.equals("overload-allowed") && !modifier.equals("if-supported")) {
                throw new BadInput("--bind-to takes :overload-allowed or :if-supported, not ':" + modifier + "'");
            }
        }

        List<String> map = fields(mapBy);
        if (map.getFirst().equals("ppr")) {
            if (map.size() < 3) {
                throw new BadInput("--map-by " + mapBy + " lacks a part: write ppr:N:unit, such as ppr:2:socket");
            }
            ranksPerUnit = BadInput.number("the N of --map-by " + mapBy, map.get(1), 1, Slots.NO_LIMIT);
            map = map.subList(2, map.size());
        }
        map.subList(1, map.size()).forEach(this::modify);
        switch (map.getFirst()) {
            case "" -> mapUnit = cpusPerRank == 0 ? bindUnit : null;
            case "slot" -> {}
            case "node" -> byNode = ranksPerUnit == 0;
            default -> mapUnit = unit(map.getFirst(), "--map-by takes slot, node, ppr:N:unit, ");
        }
        if (mapUnit == Level.HARDWARE_THREAD || bindUnit == Level.HARDWARE_THREAD) {
            cpu = Level.HARDWARE_THREAD;
        }
        if (cpusPerRank > 0 && ranksPerUnit == 0 && (mapUnit == Level.CORE || mapUnit == Level.HARDWARE_THREAD)) {
            mapUnit = null;
        }
    }

    /** Applies one of the words that may follow a colon in {@code --map-by}. */
    public void modify(String modifier) {
        switch (modifier) {
            case "oversubscribe" -> strict = false;
            case "nooversubscribe" -> strict = true;
            case "hwtcpus" -> cpu = Level.HARDWARE_THREAD;
            default -> {
                if (!modifier.startsWith("pe=")) {
                    throw new BadInput("--map-by takes :PE=n, :HWTCPUS, :OVERSUBSCRIBE or :NOOVERSUBSCRIBE, not ':"
                            + modifier + "'");
                }
                cpusPerRank = BadInput.number("PE", modifier.substring("pe=".length()), 1, CpuSet.LIMIT);
            }
        }
    }

    private static List<String> fields(String text) {
        return List.of(text.strip().toLowerCase(Locale.ROOT).split("[:,]", -1));
    }

    private static Level unit(String name, String choices) {
        return switch (name) {
            case "hwthread" -> Level.HARDWARE_THREAD;
            case "core" -> Level.CORE;
            case "l3cache" -> Level.L3_GROUP;
            case "numa" -> Level.NUMA_NODE;
            case "socket", "package" -> Level.SOCKET;
            default -> throw new BadInput(choices + UNITS + ", not '" + name + "'");
        };
    }
}
