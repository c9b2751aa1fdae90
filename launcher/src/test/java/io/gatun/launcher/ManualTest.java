package io.gatun.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.Setting;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keeps the manual true. */
class ManualTest {
    private static final Pattern SNIPPET = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\(([^):#]+)[)#]");
    private static final String SOURCES = "/src/main/java/";

    private static List<Path> pages() throws IOException {
        try (Stream<Path> top = Files.list(Launch.ROOT);
                Stream<Path> docs = Files.list(Launch.ROOT.resolve("docs"))) {
            return Stream.concat(top, docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList();
        }
    }

    private static List<String> find(Pattern pattern, Path page) throws IOException {
        return pattern.matcher(Files.readString(page))
                .results()
                .map((MatchResult match) -> match.group(1))
                .toList();
    }

    @Test
    void itsCompleteProgramsRun(@TempDir Path folder) throws IOException {
        List<String> programs = new ArrayList<>();
        for (Path page : pages()) {
            programs.addAll(find(SNIPPET, page));
        }
        programs.removeIf(code -> !code.contains("\nvoid main()"));
        assertThat(programs).isNotEmpty();
        for (String program : programs) {
            Path source = Files.writeString(folder.resolve("Snippet.java"), program);
            Launch.gatun("run", "-n", 2, source).run().assertSuccess();
        }
    }

    @ParameterizedTest
    @CsvSource({"Ring, The token passed 3 ranks", "SampleSort, Sorted 3000000 keys"})
    void itsExamplesRun(String name, String output) {
        Launch.Result result =
                Launch.gatun("run", "-n", 3, "examples/" + name + ".java").run();
        assertThat(result.assertSuccess()).singleElement().asString().startsWith(output);
    }

    @Test
    void itsLinksLeadToFiles() throws IOException {
        for (Path page : pages()) {
            for (String target : find(LOCAL_LINK, page)) {
                assertThat(page.resolveSibling(target)).as("a link in %s", page).exists();
            }
        }
    }

    @Test
    void itsTableOfSettingsIsTheCodes() throws Exception {
        Set<String> rows = new TreeSet<>();
        for (Path source : sourcesThatDeclareSettings()) {
            String file = source.toString();
            String name = file.substring(file.indexOf(SOURCES) + SOURCES.length(), file.lastIndexOf('.'));
            for (Field field : Class.forName(name.replace('/', '.')).getDeclaredFields()) {
                if (field.getType() == Setting.class && field.trySetAccessible()) {
                    rows.add(row((Setting) field.get(null)));
                }
            }
        }
        assertThat(Files.readString(Launch.ROOT.resolve("docs/settings.md")))
                .endsWith("|---|\n" + String.join("", rows));
    }

    private static String row(Setting setting) {
        String value = setting.defaultValue().isEmpty() ? "" : "`" + setting.defaultValue() + "`";
        return "| `%s` | %s | %s |\n".formatted(setting.variable(), value, setting.help());
    }

    private static List<Path> sourcesThatDeclareSettings() throws IOException {
        List<Path> declaring = new ArrayList<>();
        try (Stream<Path> files = Files.walk(Launch.ROOT)) {
            for (Path file :
                    files.filter(each -> each.toString().contains(SOURCES)).toList()) {
                if (Files.isRegularFile(file) && Files.readString(file).contains("new Setting(")) {
                    declaring.add(file);
                }
            }
        }
        return declaring;
    }
}
