package io.gatun.launcher.input;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a line of an app file, or the value of --ssh, into words. Quotes group, {@code #} starts a comment, nothing expands. */
public final class Words {
    private static final Pattern QUOTED = Pattern.compile("'([^']*)'|\"([^\"]*)\"");
    private static final Pattern WORD =
            Pattern.compile("(?s)(?:" + QUOTED + "|(?<unclosed>['\"].*)|\\P{javaWhitespace})++");

    private Words() {}

    public static List<String> split(String line) {
        List<String> words = new ArrayList<>();
        for (Matcher word = WORD.matcher(line); word.find() && !word.group().startsWith("#"); ) {
            if (word.group("unclosed") != null) {
                throw new BadInput("the quote in " + word.group("unclosed") + " is never closed");
            }
            words.add(QUOTED.matcher(word.group()).replaceAll("$1$2"));
        }
        return words;
    }
}
