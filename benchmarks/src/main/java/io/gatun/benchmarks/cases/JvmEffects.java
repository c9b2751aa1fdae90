package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Case;
import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.Timing;
import io.gatun.benchmarks.rank.Trial;
import java.util.Arrays;
import java.util.List;

/** What a JVM adds: its start, its first interpreted calls, and its collector's pauses. */
final class JvmEffects {
    static final List<Case> CASES = List.of(
            Case.of("startup", _ -> Trial.REST).as(Case.Kind.STARTUP).onlyAt(0),
            Case.of("cold", Cold::new).as(Case.Kind.FRESH).onlyAt(8).forRanks(PointToPoint.PAIRS),
            Case.of("p999", Tail::new).as(Case.Kind.FRESH).onlyAt(8).forRanks(PointToPoint.PAIRS));

    private JvmEffects() {}

    private abstract static class PingPong implements Trial {
        final Fixture f;
        private final Trial game;

        PingPong(Fixture f) {
            this.f = f;
            this.game = PointToPoint.pingPong(f, 0);
        }

        @Override
        public void step(int root) throws Exception {
            game.step(root);
        }

        @Override
        public void check(int root) throws Exception {
            game.check(root);
        }
    }

    /** The total time of a JVM's first messages. */
    private static final class Cold extends PingPong {
        private static final int MESSAGES = 10_000;

        Cold(Fixture f) {
            super(f);
        }

        @Override
        public Timing.Cost measure(Timing timing) throws Exception {
            return timing.once(this, MESSAGES / 2);
        }
    }

    /** The 99.9th percentile of half a round trip. Before each, a rank replaces 1 KiB of its 4 MiB of live objects. */
    private static final class Tail extends PingPong {
        private static final int GARBAGE_BYTES = 1024;
        private static final int LIVE_OBJECTS = 4096;
        private static final int WARM_SERIES = 6;
        private static final int BUDGETS_PER_SERIES = 60;

        private final byte[][] live = new byte[LIVE_OBJECTS][];

        Tail(Fixture f) {
            super(f);
        }

        @Override
        public Timing.Cost measure(Timing timing) throws Exception {
            Timing.Cost typical = timing.settled(this);
            long[] times = new long[1000];
            for (int i = 0; i < WARM_SERIES; i++) {
                double nanos = f.api().max((double) series(times));
                timing.awaitJit(); // The tail is the collector's; the case "cold" has the compiler's share.
                times = new long[(int) Math.max(1000, times.length * timing.budget() * BUDGETS_PER_SERIES / nanos)];
            }
            series(times);
            Arrays.sort(times);
            double tail = f.leads() ? (double) times[(int) (times.length * 0.999)] : 0;
            return new Timing.Cost(f.api().max(tail), typical.allocated()).per(2);
        }

        private long series(long[] times) throws Exception {
            long first = System.nanoTime();
            for (int i = 0; i < times.length; i++) {
                live[i % LIVE_OBJECTS] = new byte[GARBAGE_BYTES];
                long start = System.nanoTime();
                step(0);
                times[i] = System.nanoTime() - start;
            }
            return System.nanoTime() - first;
        }
    }
}
