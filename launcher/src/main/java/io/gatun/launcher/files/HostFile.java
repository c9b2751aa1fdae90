package io.gatun.launcher.files;

import io.gatun.launcher.input.BadInput;
import io.gatun.launcher.input.Line;
import io.gatun.launcher.mapping.Host;
import io.gatun.launcher.mapping.Slots;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Reads Open MPI's {@code name slots=4 max_slots=8} and Hydra's {@code name:4}, and the lists of {@code --host}. */
public final class HostFile {
    private HostFile() {}

    /** The hosts of the named file, each once, in the order of their first lines. */
    public static List<Slots> parse(String name, List<Line> lines) {
        List<Slots> entries = new ArrayList<>();
        for (Line line : Line.withoutComments(lines)) {
            entries.add(line.parse(HostFile::entry));
        }
        if (entries.isEmpty()) {
            throw new BadInput(name + " lists no host");
        }
        return Slots.merge(entries);
    }

    /** Reads {@code a,b:2}. */
    public static List<Slots> parseList(String list) {
        List<Slots> entries = new ArrayList<>();
        for (String item : list.split(",", -1)) {
            entries.add(hostAndCount(item.strip()));
        }
        return Slots.merge(entries);
    }

    private static Slots entry(String line) {
        String[] words = line.replaceAll(" ?= ?", "=")
                .replaceAll("(?<!:) ?: ?(?=[0-9]+( |$))", ":")
                .split(" ", -1);
        Slots first = hostAndCount(words[0]);
        Host host = first.host();
        int count = first.count();
        int limit = Slots.NO_LIMIT;
        for (int index = 1; index < words.length; index++) {
            String[] pair = words[index].split("=", 2);
            switch (pair.length == 2 ? pair[0].toLowerCase(Locale.ROOT) : "") {
                case "slots", "slot", "cpu", "count" -> {
                    if (count != Slots.PER_CORE) {
                        throw new BadInput("'" + words[index] + "' gives the slots of " + host + " a second time");
                    }
                    count = BadInput.number(pair[0], pair[1], 0, Slots.NO_LIMIT);
                }
                case "max_slots", "max-slots" -> limit = BadInput.number(pair[0], pair[1], 1, Slots.NO_LIMIT);
                case "user", "username" -> host = Host.parse(pair[1] + "@" + host.name());
                // Hydra's hints for one host. Here --bind-to and the interfaces setting decide for all.
                case "binding", "ifhn" -> {}
                default ->
                    throw new BadInput("expected slots=N, max_slots=N or user=NAME after the host, but found '"
                            + words[index] + "'");
            }
        }
        if (count > limit) {
            throw new BadInput(host + " has " + count + " slots, but max_slots is " + limit);
        }
        return new Slots(host, count == Slots.PER_CORE && limit != Slots.NO_LIMIT ? limit : count, limit);
    }

    /** An IPv6 address needs brackets to be followed by a count. */
    private static Slots hostAndCount(String word) {
        int colon = word.lastIndexOf(':');
        if (colon < 0 || word.endsWith("]") || Host.isIpv6(word.substring(word.lastIndexOf('@') + 1))) {
            return new Slots(Host.parse(word), Slots.PER_CORE);
        }
        return new Slots(
                Host.parse(word.substring(0, colon)),
                BadInput.number("the count in " + word, word.substring(colon + 1), 0, Slots.NO_LIMIT));
    }
}
