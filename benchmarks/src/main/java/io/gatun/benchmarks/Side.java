package io.gatun.benchmarks;

import io.gatun.benchmarks.cases.Case;
import io.gatun.benchmarks.rank.Point;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A library under test, and how to start its ranks. */
record Side(String name, boolean isJava, List<Job> jobs, Starter starter) {
    static final String NO_HOP = "-";

    private static final String RESULT = "result,";
    private static final int GRACE_SECONDS = 90;
    private static final int WARM_SECONDS_PER_CASE = 30;
    private static final int SLOWEST_BUDGETS = 100;

    @FunctionalInterface
    interface Starter {
        /** The command up to the arguments that both twins share: milliseconds, hop file and points. */
        Command command(Job job);
    }

    /** Runs each job once. */
    List<Sample> run(Selection selection) throws IOException, InterruptedException {
        List<Sample> samples = new ArrayList<>();
        for (Job job : jobs) {
            Path hopFile = Files.write(Files.createTempFile("gatun-bench", ".hop"), new byte[Long.BYTES]);
            try {
                samples.addAll(run(selection.setup(), job, selection.canMeasureHop() ? hopFile.toString() : NO_HOP));
            } finally {
                Files.delete(hopFile);
            }
        }
        return samples;
    }

    /** Runs one job, and returns what it printed. */
    String output(Job job, String hopFile) throws IOException, InterruptedException {
        long cases = job.points().stream().map(Point::name).distinct().count();
        long figures = (long) job.points().size() * job.memories().size();
        Duration limit = Duration.ofSeconds(GRACE_SECONDS + cases * WARM_SECONDS_PER_CASE)
                .plusMillis((long) (figures * job.millis() * SLOWEST_BUDGETS));
        return starter.command(job)
                .add(Double.toString(job.millis()), hopFile)
                .add(job.kind() == Case.Kind.PROGRAM ? List.of() : job.points())
                .run(limit);
    }

    private List<Sample> run(String setup, Job job, String hopFile) throws IOException, InterruptedException {
        long start = System.nanoTime();
        String output = output(job, hopFile);
        double nanos = (double) (System.nanoTime() - start);
        if (job.kind() == Case.Kind.PROGRAM) {
            return List.of(new Sample(
                    setup, name, isJava ? job.memory() : "", job.points().getFirst(), nanos, 0, 0));
        }
        List<Sample> samples = new ArrayList<>();
        for (String line : output.lines().toList()) {
            if (line.startsWith(RESULT)) {
                samples.add(parse(setup, line.split(",", -1)));
            } else {
                System.err.println(line);
            }
        }
        return samples;
    }

    private Sample parse(String setup, String[] fields) {
        return new Sample(
                setup,
                name,
                isJava ? fields[7].toLowerCase(Locale.ROOT) : "",
                Point.parse(fields[1], fields[2], fields[3]),
                Double.parseDouble(fields[4]),
                Double.parseDouble(fields[5]),
                Double.parseDouble(fields[6]));
    }
}
