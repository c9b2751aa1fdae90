package io.gatun.supervisor;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits an {@code @file} by the rules of {@code java}, which the JDK has only in its native launcher. */
final class ArgumentFile {
    /** A backslash escapes a character, or joins the next line without its indentation. */
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:(?<escaped>[^\r\n])|[ \t\f\r\n]*)");
    /** The end of the line closes a quote too. */
    private static final Pattern QUOTED =
            Pattern.compile("(?<quote>['\"])(?<text>(?:" + ESCAPE + "|(?!\\k<quote>)[^\r\n])*+)\\k<quote>?");

    private static final Pattern WORD = Pattern.compile("#[^\r\n]*|(?:" + QUOTED + "|[^ \t\f\r\n#])++");

    private ArgumentFile() {}

    static List<String> read(Path file) throws IOException {
        String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        return WORD.matcher(text.startsWith("\uFEFF") ? text.substring(1) : text)
                .results()
                .map(MatchResult::group)
                .filter(word -> !word.startsWith("#"))
                .map(word ->
                        replace(QUOTED, word, quoted -> replace(ESCAPE, quoted.group("text"), ArgumentFile::unescape)))
                .toList();
    }

    private static String unescape(MatchResult escape) {
        String escaped = Objects.toString(escape.group("escaped"), "");
        return escaped.matches("[nrtf]") ? escape.group().translateEscapes() : escaped;
    }

    private static String replace(Pattern pattern, String text, Function<MatchResult, String> replacement) {
        return pattern.matcher(text).replaceAll(replacement.andThen(Matcher::quoteReplacement));
    }
}
