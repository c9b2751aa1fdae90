package io.gatun.launcher.mapping;

import io.gatun.core.affinity.CpuSet;
import io.gatun.core.affinity.CpuTopology;
import io.gatun.core.affinity.Level;
import io.gatun.launcher.input.BadInput;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What follows {@code slot=} in a rank file: cores or sockets by their logical numbers. */
public final class SlotList {
    private static final Pattern IN_SOCKET = Pattern.compile("[sp]?([0-9]+):c?(\\*|[0-9][0-9,-]*)");
    private static final Pattern SOCKETS = Pattern.compile("[sp](\\*|[0-9][0-9,-]*)");
    private static final Pattern CORES = Pattern.compile("\\*|[0-9][0-9,-]*");

    /** Null stands for all. With no sockets, cores are counted through the whole host. */
    private record Item(@Nullable CpuSet sockets, @Nullable CpuSet cores) {}

    private final List<Item> items = new ArrayList<>();

    public SlotList(String text) {
        String compact = text.toLowerCase(Locale.ROOT).replaceAll(" ?([,;:-]) ?", "$1");
        for (String item : compact.split(";", -1)) {
            Matcher inSocket = IN_SOCKET.matcher(item);
            if (inSocket.matches()) {
                items.add(new Item(numbers(inSocket.group(1)), numbers(inSocket.group(2))));
            } else if (SOCKETS.matcher(item).matches()) {
                items.add(new Item(numbers(item.substring(1)), null));
            } else if (CORES.matcher(item).matches()) {
                items.add(new Item(null, numbers(item)));
            } else {
                throw new BadInput("'" + item + "' is not a slot such as 0-3, 1:0-2, 0:* or S1");
            }
        }
    }

    private static @Nullable CpuSet numbers(String text) {
        return text.equals("*") ? null : CpuSet.parse(text);
    }

    /** The CPUs meant, where the level {@code cpu} says whether cores or hardware threads are counted. */
    public CpuSet resolve(String host, CpuTopology topology, Level cpu) {
        List<CpuSet> chosen = new ArrayList<>();
        for (Item item : items) {
            if (item.sockets == null) {
                chosen.addAll(pick(item.cores, topology.parts(cpu), "core", host));
                continue;
            }
            for (CpuSet socket : pick(item.sockets, topology.parts(Level.SOCKET), "socket", host)) {
                String owner = "socket " + item.sockets + " of " + host;
                chosen.addAll(pick(item.cores, topology.parts(cpu, socket), "core", owner));
            }
        }
        return CpuSet.unionOf(chosen);
    }

    private static List<CpuSet> pick(@Nullable CpuSet numbers, List<CpuSet> parts, String noun, String owner) {
        if (numbers == null) {
            return parts;
        }
        List<CpuSet> picked = new ArrayList<>();
        for (int number : numbers.stream().toArray()) {
            if (number >= parts.size()) {
                String available = parts.size() == 1 ? "only " + noun + " 0" : noun + "s 0-" + (parts.size() - 1);
                throw new BadInput("there is no " + noun + " " + number + ": " + owner + " has " + available);
            }
            picked.add(parts.get(number));
        }
        return picked;
    }
}
