package io.gatun.launcher;

import io.gatun.launcher.input.BadInput;
import io.gatun.launcher.input.Line;
import io.gatun.launcher.input.Words;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Splits the arguments of {@code gatun run}, and an app file, into {@link Section}s. */
final class RunParser {
    private final Map<String, RunOption> optionByName = new HashMap<>();

    RunParser() {
        for (RunOption option : RunOption.values()) {
            option.names().forEach(name -> optionByName.put(bare(name), option));
        }
    }

    List<Section> parse(List<String> words) {
        List<Section> sections = split(words);
        for (String file : Section.merge(sections).all(RunOption.APP_FILE)) {
            for (Line line : Line.readAll(Path.of(file))) {
                sections.addAll(line.parse(this::appLine));
            }
        }
        return sections;
    }

    private List<Section> appLine(String line) {
        // Only outside quotes is a no-break space a slip of the keyboard.
        List<String> words = Words.split(line.matches("[^'\"]*") ? line.replaceAll("\\h", " ") : line);
        if (words.isEmpty() || words.getFirst().startsWith("//")) {
            return List.of();
        }
        List<Section> sections = split(words);
        if (sections.getFirst().command().isEmpty()) {
            throw new BadInput("the line names no program");
        }
        if (Section.merge(sections).has(RunOption.APP_FILE)) {
            throw new BadInput("an app file cannot name another with --app");
        }
        return sections;
    }

    private List<Section> split(List<String> words) {
        List<Section> sections = new ArrayList<>();
        int start = 0;
        for (int end = 0; end <= words.size(); end++) {
            if (end == words.size() || words.get(end).equals(":")) {
                Section section = section(words.subList(start, end));
                if (start > 0 && section.command().isEmpty()) {
                    throw new BadInput("no program follows ':'");
                }
                sections.add(section);
                start = end + 1;
            }
        }
        return sections;
    }

    private Section section(List<String> words) {
        Map<RunOption, List<String>> options = new EnumMap<>(RunOption.class);
        Deque<String> rest = new ArrayDeque<>(words);
        while (!rest.isEmpty() && rest.getFirst().startsWith("-")) {
            String word = rest.remove();
            if (word.equals("--")) {
                break;
            }
            String[] nameAndValue = word.split("=", 2);
            RunOption option = optionByName.get(bare(nameAndValue[0]));
            if (option == null) {
                throw unknown(word);
            }
            if (nameAndValue.length == 2) {
                if (option.arity() == 0) {
                    throw new BadInput(nameAndValue[0] + " takes no value, but was given '" + nameAndValue[1] + "'");
                }
                rest.addFirst(nameAndValue[1]);
            }
            options.computeIfAbsent(option, _ -> new ArrayList<>()).add(value(option, rest));
        }
        return new Section(options, List.copyOf(rest));
    }

    /** A value of two words is kept as {@code NAME=VALUE}, which Hydra also takes as one word. */
    private static String value(RunOption option, Deque<String> rest) {
        List<String> parts = new ArrayList<>();
        while (parts.size() < option.arity()
                && (parts.isEmpty() || !parts.getFirst().contains("="))) {
            if (rest.isEmpty()) {
                throw new BadInput(option.names().getFirst() + " must be followed by " + option.label);
            }
            parts.add(rest.remove());
        }
        return String.join("=", parts);
    }

    private static String bare(String name) {
        return name.substring(name.startsWith("--") ? 2 : 1);
    }

    private static BadInput unknown(String word) {
        String typed = bare(word.split("=", 2)[0]);
        String nearest = "";
        int least = Integer.MAX_VALUE;
        for (RunOption option : RunOption.values()) {
            for (String name : option.names()) {
                String bare = bare(name);
                int distance = typed.length() > 2 && bare.startsWith(typed) ? 1 : editDistance(typed, bare);
                if (distance < least) {
                    least = distance;
                    nearest = name;
                }
            }
        }
        String advice = least <= 1 + typed.length() / 4 ? "did you mean " + nearest + "?" : "see gatun run --help";
        return new BadInput("unknown option " + word + "; " + advice);
    }

    private static int editDistance(String from, String to) {
        int[][] cost = new int[from.length() + 1][to.length() + 1];
        for (int i = 0; i <= from.length(); i++) {
            for (int j = 0; j <= to.length(); j++) {
                cost[i][j] = i == 0 || j == 0
                        ? i + j
                        : Math.min(
                                cost[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1),
                                1 + Math.min(cost[i - 1][j], cost[i][j - 1]));
            }
        }
        return cost[from.length()][to.length()];
    }
}
