package io.gatun.benchmarks;

import io.gatun.benchmarks.cases.Case;
import io.gatun.benchmarks.cases.Cases;
import io.gatun.benchmarks.rank.Memory;
import io.gatun.benchmarks.rank.Point;
import java.util.List;
import java.util.Locale;

/** What one start of the ranks measures. */
record Job(Case.Kind kind, List<Point> points, List<Memory> memories, double millis) {
    Case first() {
        return Cases.named(points.getFirst().name());
    }

    /** The name of its first kind of memory. A whole program chooses its own. */
    String memory() {
        return kind == Case.Kind.PROGRAM ? "own" : memories.getFirst().name().toLowerCase(Locale.ROOT);
    }
}
