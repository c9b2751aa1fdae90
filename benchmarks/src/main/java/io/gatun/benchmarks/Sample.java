package io.gatun.benchmarks;

import io.gatun.benchmarks.rank.Point;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * One figure from one run of one side.
 *
 * @param setup the job's size and network; figures of different setups are never compared
 * @param memory empty for C
 * @param hop the nanoseconds that a bare cache line took between two ranks just afterwards, or 0 if unknown
 */
record Sample(String setup, String side, String memory, Point point, double nanos, double allocated, double hop) {
    static final String GATUN = "Gatun";
    static final String BASELINE = "Baseline";

    private static final String HEADER = "setup,side,memory,case,size,form,nanos,allocated,hop";

    boolean isGatun() {
        return side.startsWith(GATUN);
    }

    static void write(Path file, List<Sample> samples) throws IOException {
        Files.write(
                file,
                Stream.concat(Stream.of(HEADER), samples.stream().map(Sample::line))
                        .toList());
    }

    private String line() {
        return String.format(
                Locale.ROOT, "%s,%s,%s,%s,%.2f,%.1f,%.0f", setup, side, memory, point, nanos, allocated, hop);
    }

    /** Reads what {@link #write} wrote. Several such files may have been joined. */
    static List<Sample> read(Path file) throws IOException {
        List<Sample> samples = new ArrayList<>();
        for (String text : Files.readAllLines(file)) {
            String line = text.replace("\uFEFF", "").replace("\"", "").strip();
            if (!line.isEmpty() && !line.equals(HEADER)) {
                samples.add(parse(file, line));
            }
        }
        return samples;
    }

    private static Sample parse(Path file, String line) {
        String[] f = line.split(",", -1);
        try {
            return new Sample(
                    f[0],
                    f[1],
                    f[2],
                    Point.parse(f[3], f[4], f[5]),
                    Double.parseDouble(f[6]),
                    Double.parseDouble(f[7]),
                    Double.parseDouble(f[8]));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new BenchException("%s: the line '%s' is not %s".formatted(file, line, HEADER), e);
        }
    }
}
