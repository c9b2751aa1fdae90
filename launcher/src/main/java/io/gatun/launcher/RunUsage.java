package io.gatun.launcher;

import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The text of {@code gatun run --help}. */
final class RunUsage {
    private RunUsage() {}

    static String text() {
        CommandSpec spec = CommandSpec.create().name("gatun run");
        spec.usageMessage()
                .width(110)
                .longOptionsMaxWidth(40)
                .sortOptions(false)
                .customSynopsis("gatun run [OPTIONS] PROGRAM [ARGS] [: [OPTIONS] PROGRAM [ARGS]]...")
                .description(
                        "Starts a job, as mpirun does. PROGRAM is a source file, a jar, or any command, such as java.");
        for (RunOption option : RunOption.values()) {
            spec.addOption(OptionSpec.builder(option.names().toArray(new String[0]))
                    .type(option.arity() == 0 ? boolean.class : String.class)
                    .paramLabel(option.label)
                    .description(option.help)
                    .build());
        }
        return new CommandLine(spec).setSeparator(" ").getUsageMessage();
    }
}
