package io.gatun.supervisor;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Splits an {@code @file} by the rules of {@code java}, which the JDK has only in its native launcher. */
final class ArgumentFile {
    private static final String SPACES = " \t\f\r\n";

    private final String text;
    private int at;

    private ArgumentFile(String text) {
        this.text = text;
    }

    static List<String> read(Path file) throws IOException {
        String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        return new ArgumentFile(text.startsWith("\uFEFF") ? text.substring(1) : text).words();
    }

    private List<String> words() {
        List<String> words = new ArrayList<>();
        for (skipSpaces(); at < text.length(); skipSpaces()) {
            if (isAt("#")) {
                while (isBefore("\r\n")) {
                    at++;
                }
            } else {
                words.add(word());
            }
        }
        return words;
    }

    private String word() {
        StringBuilder word = new StringBuilder();
        while (isBefore(SPACES + "#")) {
            char next = text.charAt(at++);
            if (next == '"' || next == '\'') {
                readQuoted(String.valueOf(next), word);
            } else {
                word.append(next);
            }
        }
        return word.toString();
    }

    /** The end of the line closes a quote too, unless a backslash continues it. */
    private void readQuoted(String quote, StringBuilder word) {
        while (isBefore(quote + "\r\n")) {
            char next = text.charAt(at++);
            if (next != '\\') {
                word.append(next);
            } else if (isBefore("\r\n")) {
                char escaped = text.charAt(at++);
                int control = "nrtf".indexOf(escaped);
                word.append(control < 0 ? escaped : "\n\r\t\f".charAt(control));
            } else {
                skipSpaces();
            }
        }
        at += isAt(quote) ? 1 : 0;
    }

    private void skipSpaces() {
        while (isAt(SPACES)) {
            at++;
        }
    }

    private boolean isAt(String characters) {
        return at < text.length() && characters.indexOf(text.charAt(at)) >= 0;
    }

    private boolean isBefore(String ends) {
        return at < text.length() && !isAt(ends);
    }
}
