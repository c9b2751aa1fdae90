package io.gatun.benchmarks;

import io.gatun.benchmarks.Comparison.Row;
import io.gatun.benchmarks.rank.Point;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws a comparison as SVG: a small panel for each case, with the ratio over the size on logarithmic axes. */
final class Chart {
    private static final int COLUMNS = 5;
    private static final int WIDTH = 200;
    private static final int HEIGHT = 150;
    private static final int LEFT = 30;
    private static final int TOP = 25;
    private static final int PLOT_WIDTH = 155;
    private static final int PLOT_HEIGHT = 100;
    private static final int HEADING = 30;
    private static final double[] RATIOS = {0.25, 0.5, 1, 2, 4, 8};
    private static final double SMALLEST = 8;
    private static final double LARGEST = 16 << 20;

    private final StringBuilder svg = new StringBuilder();

    private Chart() {}

    static String svg(Comparison comparison) {
        Map<String, List<Row>> cases = comparison.by(Point::name);
        Chart chart = new Chart();
        chart.add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='10'>",
                COLUMNS * WIDTH, HEADING + Math.ceilDiv(cases.size(), COLUMNS) * HEIGHT);
        chart.add("<rect width='100%%' height='100%%' fill='white'/>");
        chart.add(
                "<text x='10' y='20' font-size='13'>%s: times as fast, <tspan fill='%s'>plain</tspan> and <tspan"
                        + " fill='%s'>used</tspan></text>",
                comparison.title().replace("&", "&amp;").replace("<", "&lt;"), colour(false), colour(true));
        int i = 0;
        for (Map.Entry<String, List<Row>> entry : cases.entrySet()) {
            chart.add(
                    "<g transform='translate(%d %d)'>",
                    i % COLUMNS * WIDTH + LEFT, HEADING + i / COLUMNS * HEIGHT + TOP);
            chart.panel(entry.getKey(), entry.getValue());
            chart.add("</g>");
            i++;
        }
        chart.add("</svg>");
        return chart.svg.toString();
    }

    private void panel(String name, List<Row> rows) {
        add("<text y='-8' font-weight='bold'>%s %.2f</text>", name, Comparison.geometricMean(rows));
        for (double ratio : RATIOS) {
            add("<path d='M0 %.1fh%d' stroke='%s'/>", y(ratio), PLOT_WIDTH, ratio == 1 ? "#444" : "#ddd");
            add(
                    "<text x='-4' y='%.1f' text-anchor='end'>%s</text>",
                    y(ratio) + 3, Table.number(ratio, ratio < 1 ? 2 : 0));
        }
        for (Map.Entry<Integer, String> tick : List.of(
                Map.entry(8, "8 B"),
                Map.entry(1 << 10, "1 KiB"),
                Map.entry(1 << 16, "64 KiB"),
                Map.entry(1 << 24, "16 MiB"))) {
            add(
                    "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>",
                    x(tick.getKey()), PLOT_HEIGHT + 14, tick.getValue());
        }
        curve(rows, false);
        curve(rows, true);
    }

    private void curve(List<Row> rows, boolean used) {
        StringBuilder line = new StringBuilder();
        rows.stream()
                .filter(row -> row.point().used() == used)
                .sorted(Comparator.comparingInt(row -> row.point().size().bytes()))
                .forEach(row -> {
                    double x = x(row.point().size().bytes());
                    add("<circle cx='%.1f' cy='%.1f' r='2' fill='%s'/>", x, y(row.ratio()), colour(used));
                    line.append(String.format(Locale.ROOT, "%.1f,%.1f ", x, y(row.ratio())));
                });
        add("<polyline points='%s' fill='none' stroke='%s'/>", line, colour(used));
    }

    private static String colour(boolean used) {
        return used ? "#d55e00" : "#0072b2";
    }

    private static double x(double bytes) {
        return PLOT_WIDTH * fraction(bytes, SMALLEST, LARGEST);
    }

    private static double y(double ratio) {
        return PLOT_HEIGHT * (1 - fraction(ratio, RATIOS[0], RATIOS[RATIOS.length - 1]));
    }

    /** Values off the scale sit on its edge. */
    private static double fraction(double value, double low, double high) {
        return Math.log(Math.clamp(value, low, high) / low) / Math.log(high / low);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is in a library that nothing else here needs.
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
