package io.gatun.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.benchmarks.cases.Case;
import io.gatun.benchmarks.cases.Cases;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchTest {
    private static final Path HOME = Path.of(System.getProperty("project.root"));

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--case latncy | no case matches 'latncy'",
                "--size 12 | '12' is not a multiple of 8 bytes",
                "--size 9999m | '9999m'",
                "--api mpj2 | --api mpj2",
                "--ranks 0 | --ranks 0",
                "--case rate --size 1m | no case in [rate] runs",
                "--case sweep_bcast --size 64u | no case in [sweep_bcast] runs",
                "compare --transports verbs | --transports tcp or none"
            })
    void refusesBadOptions(String arguments, String message) {
        StringWriter errors = new StringWriter();

        int status = Bench.commandLine().setErr(new PrintWriter(errors)).execute(arguments.split(" ", -1));

        assertThat(status).isNotZero();
        assertThat(errors.toString()).contains(message);
    }

    @Test
    void theCTwinHasTheSameCases() throws Exception {
        StringBuilder sources = new StringBuilder();
        try (Stream<Path> files = Files.list(HOME.resolve("benchmarks/src/main/c"))) {
            for (Path file : files.toList()) {
                sources.append(Files.readString(file));
            }
        }
        List<String> expected = Cases.ALL.stream()
                .filter(c -> c.kind() == Case.Kind.STEADY || c.kind() == Case.Kind.THREADED)
                .map(Case::name)
                .toList();

        assertThat(Pattern.compile("(?m)^(?:TYPE_)?CASE\\((\\w+)")
                        .matcher(sources)
                        .results()
                        .map(match -> match.group(1)))
                .containsExactlyInAnyOrderElementsOf(expected);
    }
}
