package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.Trial;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;

/** Each thread plays ping-pong with its partner in the paired rank, on a tag of its own. The twin of threads.c. */
final class Threads implements Trial {
    static final List<Case> CASES = List.of(Case.of("threads", Threads::new)
            .as(Case.Kind.THREADED)
            .forRanks(PointToPoint.PAIRS)
            .upTo(PointToPoint.SMALL_BYTES));

    private static final int THREADS = 4;

    private final List<Trial> games;

    private Threads(Fixture f) {
        games = IntStream.range(0, THREADS)
                .mapToObj(tag -> PointToPoint.pingPong(f, tag))
                .toList();
    }

    @Override
    public void steps(long count, int firstRoot, int ranks) throws Exception {
        List<FutureTask<Trial>> players = games.stream()
                .map(game -> new FutureTask<>(() -> {
                    game.steps(count, firstRoot, ranks);
                    return game;
                }))
                .toList();
        players.forEach(Thread.ofPlatform().daemon()::start);
        for (FutureTask<Trial> player : players) {
            player.get();
        }
    }

    @Override
    public void step(int root) throws Exception {
        steps(1, 0, 1);
    }

    @Override
    public void check(int root) throws Exception {
        for (Trial game : games) {
            game.check(root);
        }
    }

    @Override
    public int operations() {
        return 2 * THREADS;
    }
}
