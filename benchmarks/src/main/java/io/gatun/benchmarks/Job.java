package io.gatun.benchmarks;

import io.gatun.benchmarks.rank.Case;
import io.gatun.benchmarks.rank.Memory;
import io.gatun.benchmarks.rank.Point;
import java.util.List;

/** What one start of the ranks measures. */
record Job(Case.Kind kind, List<Point> points, List<Memory> memories, double millis) {}
