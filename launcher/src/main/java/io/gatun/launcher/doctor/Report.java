package io.gatun.launcher.doctor;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Facts and problems in two columns. One thread uses it. */
public final class Report {
    private final List<String> lines = new ArrayList<>();
    private boolean healthy = true;

    void fact(String topic, Object text) {
        lines.add("%-14s %s".formatted(topic, text));
    }

    void problem(String what, String remedy) {
        healthy = false;
        fact("  PROBLEM", what);
        fact("  remedy", remedy);
    }

    /** The exit status that it deserves. */
    public int status() {
        return healthy ? 0 : 1;
    }

    public String text(String linePrefix) {
        return lines.stream().map(line -> linePrefix + line + "\n").collect(Collectors.joining());
    }
}
