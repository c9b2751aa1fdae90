package io.gatun.launcher.trace;

import io.gatun.core.trace.TraceRecord;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** One rank's traffic, and the time that it spent waiting. */
final class Totals {
    private static final String COLUMNS = "%5s %10s %14s %10s %14s %12s %9s %8s";
    static final String HEADING =
            COLUMNS.formatted("rank", "sent", "bytes", "received", "bytes", "collectives", "seconds", "waiting");

    private final Map<Long, Long> waitingByThread = new HashMap<>();
    private long sent;
    private long sentBytes;
    private long received;
    private long receivedBytes;
    private long collectives;
    private long first = Long.MAX_VALUE;
    private long last = Long.MIN_VALUE;

    void add(TraceRecord event) {
        first = Math.min(first, event.start());
        last = Math.max(last, event.start() + event.nanos());
        switch (event.activity()) {
            case SEND -> {
                sent++;
                sentBytes += event.bytes();
            }
            case RECEIVE -> {
                received++;
                receivedBytes += event.bytes();
            }
            case COLLECTIVE -> {
                collectives++;
                addWait(event);
            }
            case BACKGROUND -> collectives++;
            case WAIT, STALL -> addWait(event);
            case MARK -> {}
        }
    }

    private void addWait(TraceRecord event) {
        waitingByThread.merge(event.thread(), event.nanos(), Long::sum);
    }

    /** The share is that of the thread that waited most. */
    String row(int rank) {
        long nanos = last > first ? last - first : 0;
        long waiting = waitingByThread.values().stream().reduce(0L, Math::max);
        return COLUMNS.formatted(
                rank,
                sent,
                sentBytes,
                received,
                receivedBytes,
                collectives,
                String.format(Locale.ROOT, "%.3f", nanos / 1e9),
                nanos == 0 ? "-" : Math.round(100.0 * waiting / nanos) + "%");
    }
}
