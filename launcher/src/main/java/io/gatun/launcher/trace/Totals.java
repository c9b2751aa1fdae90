package io.gatun.launcher.trace;

import io.gatun.core.trace.Activity;
import io.gatun.core.trace.TraceRecord;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;

/** One rank's traffic, and the time that it spent waiting. */
final class Totals {
    private static final Set<Activity> WAITS = Set.of(Activity.COLLECTIVE, Activity.WAIT, Activity.STALL);
    private static final String COLUMNS = "%5s %10s %14s %10s %14s %12s %9s %8s";
    static final String HEADING =
            COLUMNS.formatted("rank", "sent", "bytes", "received", "bytes", "collectives", "seconds", "waiting");

    private final Map<Long, Long> waitingByThread = new HashMap<>();
    private final Map<Activity, LongSummaryStatistics> bytes = new EnumMap<>(Activity.class);
    private long first = Long.MAX_VALUE;
    private long last = Long.MIN_VALUE;

    void add(TraceRecord event) {
        first = Math.min(first, event.start());
        last = Math.max(last, event.start() + event.nanos());
        of(event.activity()).accept(event.bytes());
        if (WAITS.contains(event.activity())) {
            waitingByThread.merge(event.thread(), event.nanos(), Long::sum);
        }
    }

    private LongSummaryStatistics of(Activity activity) {
        return bytes.computeIfAbsent(activity, _ -> new LongSummaryStatistics());
    }

    /** The share is that of the thread that waited most. */
    String row(int rank) {
        long nanos = last > first ? last - first : 0;
        long waiting = waitingByThread.values().stream().reduce(0L, Math::max);
        return COLUMNS.formatted(
                rank,
                of(Activity.SEND).getCount(),
                of(Activity.SEND).getSum(),
                of(Activity.RECEIVE).getCount(),
                of(Activity.RECEIVE).getSum(),
                of(Activity.COLLECTIVE).getCount() + of(Activity.BACKGROUND).getCount(),
                String.format(Locale.ROOT, "%.3f", nanos / 1e9),
                nanos == 0 ? "-" : Math.round(100.0 * waiting / nanos) + "%");
    }
}
