package io.gatun.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Rows of text under a header, as CSV or as Markdown that also reads well in a terminal. */
final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    Table(List<String> header) {
        rows.add(header);
    }

    void add(List<String> row) {
        rows.add(row);
    }

    static String number(double value, int decimals) {
        return String.format(Locale.ROOT, "%." + decimals + "f", value);
    }

    static String micros(double nanos) {
        return number(nanos / 1000, nanos < 10_000 ? 3 : 1);
    }

    String csv() {
        return rows.stream().map(row -> String.join(",", row) + "\n").collect(Collectors.joining());
    }

    String markdown() {
        int[] widths = IntStream.range(0, rows.getFirst().size())
                .map(i -> rows.stream().mapToInt(row -> row.get(i).length()).reduce(2, Math::max))
                .toArray();
        List<List<String>> lines = new ArrayList<>(rows);
        lines.add(
                1,
                IntStream.of(widths)
                        .mapToObj(width -> "-".repeat(width - 1) + ":")
                        .toList());
        return lines.stream()
                .map(row -> IntStream.range(0, widths.length)
                        .mapToObj(i -> " ".repeat(widths[i] - row.get(i).length()) + row.get(i))
                        .collect(Collectors.joining(" | ", "| ", " |\n")))
                .collect(Collectors.joining());
    }
}
