package io.gatun.launcher;

import io.gatun.core.launch.Words;
import io.gatun.launcher.files.Line;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Stack;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Splits the arguments of {@code gatun run}, and an app file, into {@link Section}s. */
final class RunParser {
    private final CommandLine parser = commandLine(true);
    private Map<RunOption, List<String>> options = new EnumMap<>(RunOption.class);

    List<Section> parse(List<String> words) {
        List<Section> sections = split(words);
        for (String file : Section.merge(sections).all(RunOption.APP_FILE)) {
            for (Line line : Line.readAll(Path.of(file))) {
                sections.addAll(line.parse(this::appLine));
            }
        }
        return sections;
    }

    String usage() {
        return commandLine(false).getUsageMessage();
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
        options = new EnumMap<>(RunOption.class);
        try {
            List<String> command =
                    parser.parseArgs(words.toArray(new String[0])).matchedPositionalValue(0, List.of());
            if (!command.isEmpty() && command.getFirst().startsWith("-")) {
                throw unknown(command.getFirst());
            }
            return new Section(options, List.copyOf(command));
        } catch (UnmatchedArgumentException e) {
            throw unknown(e.getUnmatched().getFirst());
        } catch (ParameterException e) {
            throw e.getCause() instanceof BadInput fault ? fault : new BadInput("bad options", e);
        }
    }

    /** picocli suggests by the first two letters alone, which fails on most slips in these names. */
    private static BadInput unknown(String word) {
        String typed = word.split("=", 2)[0].replaceFirst("^-+", "");
        String nearest = "";
        int least = Integer.MAX_VALUE;
        for (RunOption option : RunOption.values()) {
            for (String name : option.names()) {
                String bare = name.replaceFirst("^-+", "");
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

    private CommandLine commandLine(boolean withBothDashes) {
        CommandSpec spec = CommandSpec.create().name("gatun run");
        spec.usageMessage()
                .width(110)
                .longOptionsMaxWidth(40)
                .sortOptions(false)
                .customSynopsis("gatun run [OPTIONS] PROGRAM [ARGS] [: [OPTIONS] PROGRAM [ARGS]]...")
                .description("Starts a job, as mpirun does.");
        for (RunOption option : RunOption.values()) {
            Set<String> names = new LinkedHashSet<>(option.names());
            for (String name : withBothDashes ? option.names() : List.<String>of()) {
                names.add(name.startsWith("--") ? name.substring(1) : "-" + name);
            }
            spec.addOption(OptionSpec.builder(names.toArray(new String[0]))
                    .type(option.arity() == 0 ? boolean.class : String.class)
                    .paramLabel(option.label)
                    .description(option.help)
                    .parameterConsumer((words, _, _) -> consume(option, words))
                    .build());
        }
        spec.addPositional(PositionalParamSpec.builder()
                .index("0..*")
                .type(List.class)
                .auxiliaryTypes(String.class)
                .paramLabel("PROGRAM")
                .hideParamSyntax(true)
                .description("A source file, a jar, a java command, or any other program.")
                .build());
        spec.parser()
                .stopAtPositional(true)
                .posixClusteredShortOptionsAllowed(false)
                .expandAtFiles(false)
                .overwrittenOptionsAllowed(true);
        return new CommandLine(spec).setSeparator(withBothDashes ? "=" : " ");
    }

    /** An option of two words is kept as {@code NAME=VALUE}, which Hydra also takes as one word. */
    @SuppressWarnings("JdkObsolete") // picocli's interface has a Stack.
    private void consume(RunOption option, Stack<String> words) {
        List<String> parts = new ArrayList<>();
        while (parts.size() < option.arity()
                && (parts.isEmpty() || !parts.getFirst().contains("="))) {
            if (words.isEmpty()) {
                throw new BadInput(option.names().getFirst() + " must be followed by " + option.label);
            }
            parts.add(words.pop());
        }
        options.computeIfAbsent(option, _ -> new ArrayList<>()).add(String.join("=", parts));
    }
}
