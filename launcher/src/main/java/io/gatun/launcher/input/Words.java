package io.gatun.launcher.input;

import java.util.ArrayList;
import java.util.List;

/** Splits a line of an app file, or the value of --ssh, into words. Quotes group, {@code #} starts a comment, nothing expands. */
public final class Words {
    private Words() {}

    public static List<String> split(String line) {
        List<String> words = new ArrayList<>();
        int at = 0;
        while (true) {
            while (at < line.length() && Character.isWhitespace(line.charAt(at))) {
                at++;
            }
            if (at == line.length() || line.charAt(at) == '#') {
                return words;
            }
            StringBuilder word = new StringBuilder();
            for (; at < line.length() && !Character.isWhitespace(line.charAt(at)); at++) {
                char next = line.charAt(at);
                if (next == '"' || next == '\'') {
                    int end = line.indexOf(next, at + 1);
                    if (end < 0) {
                        throw new BadInput("the quote in " + line.substring(at) + " is never closed");
                    }
                    word.append(line, at + 1, end);
                    at = end;
                } else {
                    word.append(next);
                }
            }
            words.add(word.toString());
        }
    }
}
