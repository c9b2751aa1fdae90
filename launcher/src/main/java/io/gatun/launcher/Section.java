package io.gatun.launcher;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One program's part of a command line or an app file.
 *
 * @param options the values of each option given, in order
 * @param command empty if the section holds only options for all programs
 */
record Section(Map<RunOption, List<String>> options, List<String> command) {
    boolean has(RunOption option) {
        return options.containsKey(option);
    }

    List<String> all(RunOption option) {
        return options.getOrDefault(option, List.of());
    }

    /** The last value counts, so that a script's options can be overridden. */
    Optional<String> value(RunOption option) {
        return has(option) ? Optional.of(all(option).getLast()) : Optional.empty();
    }

    /** The options of several sections together. */
    static Section merge(List<Section> sections) {
        Map<RunOption, List<String>> options = new EnumMap<>(RunOption.class);
        for (Section section : sections) {
            section.options.forEach((option, values) ->
                    options.computeIfAbsent(option, _ -> new ArrayList<>()).addAll(values));
        }
        return new Section(options, sections.getLast().command);
    }
}
