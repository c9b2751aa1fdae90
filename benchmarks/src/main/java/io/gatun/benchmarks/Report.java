package io.gatun.benchmarks;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.gatun.benchmarks.Comparison.Row;
import io.gatun.benchmarks.rank.Point;
import io.gatun.benchmarks.rank.Size;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Writes comparisons as Markdown, CSV and charts. */
final class Report {
    /** The terminal gets every row of a comparison up to this long, and else this many of its losses. */
    private static final int SHORT = 40;

    private Report() {}

    /** Writes report.md and what goes with it, and returns a shorter text for the terminal. */
    static String write(Path folder, String preface, List<Comparison> comparisons) throws IOException {
        String headline = headline(comparisons);
        StringBuilder page = new StringBuilder(preface).append(headline);
        StringBuilder brief = new StringBuilder(preface);
        for (Comparison comparison : comparisons) {
            String name = comparison.title().toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
            Files.writeString(
                    folder.resolve(name + ".csv"),
                    table(comparison.rows(), comparison.peers()).csv());
            Files.writeString(folder.resolve(name + ".svg"), Chart.svg(comparison));
            List<Row> losses = comparison.losses();
            String summary = summary(comparison);
            page.append(summary)
                    .append("![Ratios](%s.svg)%n%n".formatted(name))
                    .append(section("Ratios by size", grid(comparison)))
                    .append(losses.isEmpty() ? "" : section("Lost", table(losses, List.of())))
                    .append(section("Medians", table(comparison.rows(), comparison.peers())));
            brief.append(summary);
            if (comparison.rows().size() <= SHORT) {
                brief.append(table(comparison.rows(), List.of()).markdown()).append('\n');
            } else {
                List<Row> worst = losses.stream().limit(SHORT / 2).toList();
                brief.append(section("Ratios by size", grid(comparison)))
                        .append(worst.isEmpty() ? "" : section("Lost worst", table(worst, List.of())));
            }
        }
        Files.writeString(folder.resolve("report.md"), page);
        return brief.append(headline).toString();
    }

    /** A line for each kind of work, family of peers and placement, with the kinds of memory side by side. */
    private static String headline(List<Comparison> comparisons) {
        Map<List<?>, List<Comparison>> lines = comparisons.stream()
                .filter(c -> !c.touched().isEmpty())
                .collect(groupingBy(
                        c -> List.of(c.subject().side(), c.subject().work(), c.against(), c.far()),
                        LinkedHashMap::new,
                        toList()));
        List<String> memories =
                comparisons.stream().map(c -> c.subject().memory()).distinct().toList();
        List<String> header = new ArrayList<>(List.of("API", "work", "against", "hop ns"));
        memories.forEach(memory -> header.add(memory + " memory"));
        Table table = new Table(header);
        for (List<Comparison> line : lines.values()) {
            Comparison first = line.getFirst();
            List<String> cells = new ArrayList<>(List.of(
                    first.subject().side(),
                    first.subject().work(),
                    first.against(),
                    first.hop() == 0 ? "" : Table.number(first.hop(), 0)));
            for (String memory : memories) {
                cells.add(line.stream()
                        .filter(c -> c.subject().memory().equals(memory))
                        .map(c -> meanAndWorst(c.touched()))
                        .findFirst()
                        .orElse(""));
            }
            table.add(cells);
        }
        return lines.isEmpty()
                ? ""
                : "## With touched buffers%n%nThe geometric mean of the ratios (the worst, of how many points).%n%n%s%n"
                        .formatted(table.markdown());
    }

    private static String meanAndWorst(List<Row> rows) {
        double worst = rows.stream().mapToDouble(Row::ratio).min().orElseThrow();
        return "**%s** (%s of %d)"
                .formatted(Table.number(Comparison.geometricMean(rows), 2), Table.number(worst, 2), rows.size());
    }

    private static String section(String title, Table table) {
        return "### %s%n%n%s%n".formatted(title, table.markdown());
    }

    private static String summary(Comparison comparison) {
        long partial = comparison.rows().stream().filter(Row::partial).count();
        return "## %s%n%nGeometric mean of the ratios, in all forms: **%s** over %d points; %d lost by more than 5%%.%s%n%n"
                .formatted(
                        comparison.title(),
                        Table.number(Comparison.geometricMean(comparison.rows()), 2),
                        comparison.rows().size(),
                        comparison.losses().size(),
                        partial == 0
                                ? ""
                                : " At %d points (?) a peer never ran at this hop, so the ratio may be too high."
                                        .formatted(partial));
    }

    private static String ratio(Row row) {
        return Table.number(row.ratio(), 2) + (row.partial() ? "?" : "");
    }

    private static Table table(List<Row> rows, List<String> peers) {
        List<String> header = new ArrayList<>(List.of(
                "case", "bytes", "form", "ratio", "Gatun us", "fastest us", "fastest peer", "allocated B", "runs"));
        header.addAll(peers);
        Table table = new Table(header);
        for (Row row : rows) {
            List<String> cells = new ArrayList<>(List.of(
                    row.point().name(),
                    row.point().size().toString(),
                    row.point().form(),
                    ratio(row),
                    Table.micros(row.nanos()),
                    Table.micros(row.fastest().getValue()),
                    row.fastest().getKey(),
                    Table.number(row.allocated(), 1),
                    Integer.toString(row.runs())));
            for (String peer : peers) {
                Double nanos = row.peers().get(peer);
                cells.add(nanos == null ? "" : Table.micros(nanos));
            }
            table.add(cells);
        }
        return table;
    }

    /** A line for each case and a column for each size. A cell has the plain form's ratio and then the used form's. */
    private static Table grid(Comparison comparison) {
        List<Size> sizes = sizes(comparison);
        List<String> header = new ArrayList<>(List.of("plain used", "mean"));
        sizes.forEach(size -> header.add(size.toString()));
        Table table = new Table(header);
        for (Map.Entry<String, List<Row>> line : comparison.by(Point::name).entrySet()) {
            List<String> cells =
                    new ArrayList<>(List.of(line.getKey(), Table.number(Comparison.geometricMean(line.getValue()), 2)));
            for (Size size : sizes) {
                cells.add(String.join(
                        " ",
                        line.getValue().stream()
                                .filter(row -> row.point().size().equals(size))
                                .sorted(Comparator.comparing(row -> row.point().used()))
                                .map(Report::ratio)
                                .toList()));
            }
            table.add(cells);
        }
        return table;
    }

    private static List<Size> sizes(Comparison comparison) {
        return comparison.by(Point::size).keySet().stream()
                .sorted(Comparator.comparingInt(Size::bytes))
                .toList();
    }
}
