package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.Timing;
import io.gatun.benchmarks.rank.Trial;
import java.util.Arrays;
import java.util.List;

/** The 99.9th percentile of half a round trip. Before each, a rank replaces 1 KiB of its 4 MiB of live objects. */
final class Tail implements Trial {
    static final List<Case> CASES =
            List.of(Case.of("p999", Tail::new).as(Case.Kind.ALONE).onlyAt(8).forRanks(PointToPoint.PAIRS));

    private static final int GARBAGE_BYTES = 1024;
    private static final int LIVE_OBJECTS = 4096;
    private static final int WARM_SERIES = 6;
    private static final int BUDGETS_PER_SERIES = 60;

    private final Fixture f;
    private final Trial game;
    private final byte[][] live = new byte[LIVE_OBJECTS][];

    private Tail(Fixture f) {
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

    @Override
    public Timing.Cost measure(Timing timing) throws Exception {
        Timing.Cost typical = timing.settled(this);
        long[] times = new long[1000];
        for (int i = 0; i < WARM_SERIES; i++) {
            double nanos = f.api().max((double) series(times));
            timing.awaitJit(); // The tail is the collector's; the fresh cases have the compiler's share.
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
