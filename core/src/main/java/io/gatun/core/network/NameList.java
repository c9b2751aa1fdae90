package io.gatun.core.network;

import java.util.ArrayList;
import java.util.List;

/**
 * A setting such as {@code ib0,eth0} or {@code ^docker0,virbr0}. As in Open MPI, ^ excludes all that follows it.
 * Immutable.
 */
public record NameList(List<String> included, List<String> excluded) {
    public static NameList parse(String text) {
        int caret = text.indexOf('^');
        return caret < 0
                ? new NameList(names(text), List.of())
                : new NameList(names(text.substring(0, caret)), names(text.substring(caret)));
    }

    private static List<String> names(String text) {
        if (text.isEmpty()) {
            return List.of(); // Spares a starting rank the pattern.
        }
        List<String> names = new ArrayList<>(List.of(text.split("[,^\\s]+", -1)));
        names.removeAll(List.of(""));
        return List.copyOf(names);
    }
}
