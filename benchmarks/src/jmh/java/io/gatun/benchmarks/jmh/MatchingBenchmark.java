package io.gatun.benchmarks.jmh;

import io.gatun.core.Channel;
import io.gatun.core.engine.util.Matcher;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One match behind a backlog of receives and messages that do not fit it. The time should not grow with the backlog. */
@State(Scope.Thread)
public class MatchingBenchmark extends Defaults {
    private static final int SOURCE = 1;
    private static final int TAG = 0;

    @Param({"0", "100", "10000"})
    int backlog;

    @Param({"false", "true"})
    boolean anySource;

    private final Matcher<String, String> matcher = new Matcher<>();
    private final Matcher.Posting<String> receive = new Matcher.Posting<>("receive");
    private final Matcher.Parking<String> message = new Matcher.Parking<>("message");

    @Setup
    public void fill() {
        for (int i = 1; i <= backlog; i++) {
            matcher.post(new Matcher.Posting<>("other"), SOURCE, i);
            matcher.park(new Matcher.Parking<>("other"), SOURCE, backlog + i);
        }
    }

    @Benchmark
    public String receiveFirst() {
        matcher.post(receive, anySource ? Channel.ANY_SOURCE : SOURCE, TAG);
        return matcher.matchReceive(SOURCE, TAG);
    }

    @Benchmark
    public String messageFirst() {
        matcher.park(message, SOURCE, TAG);
        String found = matcher.findMessage(anySource ? Channel.ANY_SOURCE : SOURCE, TAG);
        matcher.unpark(message);
        return found;
    }
}
