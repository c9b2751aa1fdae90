package io.gatun.core.watch;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.control.Note;
import io.gatun.core.watch.DeadlockWatch.Finding;
import io.gatun.core.watch.RankView.Counts;
import io.gatun.core.watch.RankView.State;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

/** The proof, on views that real ranks would give only by rare timing. Rank 0 is always blocked. */
class DeadlockWatchTest {
    private static final int ROUNDS = 12;

    private int round;
    private int questionsToAll;

    private static RankView blocked(int rank, long activity, long balance, long looks, String... doubts) {
        Counts counts = new Counts(activity, balance, looks, 1000 * looks);
        return new RankView(rank, State.BLOCKED, 1, counts, List.of(doubts), List.of("waits"));
    }

    /** The rounds that gave a finding, and the findings. */
    private List<Object> watch(IntFunction<RankView> secondRank) throws InterruptedException {
        DeadlockWatch watch = new DeadlockWatch((rank, _) -> {
            List<RankView> views = List.of(blocked(0, 10, 5, round), secondRank.apply(round));
            questionsToAll += rank == Note.ALL ? 1 : 0;
            return rank == Note.ALL ? views : List.of(views.get(rank));
        });
        List<Object> found = new ArrayList<>();
        for (round = 1; round <= ROUNDS; round++) {
            Finding finding = watch.look().orElse(null);
            if (finding != null) {
                found.addAll(List.of(round, finding));
                if (finding.proved()) {
                    break;
                }
            }
        }
        return found;
    }

    @Test
    void threeEqualRoundsProveIt() throws InterruptedException {
        assertThat(watch(now -> blocked(1, 10, -5, now)))
                .containsExactly(3, new Finding(true, List.of("each of ranks 0-1 waits")));
    }

    @Test
    void aFrameInFlightPreventsIt() throws InterruptedException {
        assertThat(watch(now -> blocked(1, 10, -4, now))).isEmpty();
    }

    @Test
    void progressBetweenRoundsPreventsIt() throws InterruptedException {
        assertThat(watch(now -> blocked(1, now / 2, -5, now))).isEmpty();
    }

    @Test
    void aWaiterThatHasNotLookedPreventsIt() throws InterruptedException {
        assertThat(watch(_ -> blocked(1, 10, -5, 9))).isEmpty();
    }

    @Test
    void aRankThatHasEndedPreventsItWhileItsLinkIsOpen() throws InterruptedException {
        assertThat(watch(_ -> RankView.of(1, State.ENDED, "has exited"))).isEmpty();
    }

    @Test
    void anActiveOrSilentRankPreventsItAndIsThenAskedAlone() throws InterruptedException {
        Counts balanced = new Counts(10, -5, 0, 0);
        assertThat(watch(_ -> new RankView(1, State.ACTIVE, 1, balanced, List.of(), List.of())))
                .isEmpty();
        assertThat(questionsToAll).isOne();
    }

    @Test
    void aDoubtMakesItOneLateReport() throws InterruptedException {
        List<String> lines =
                List.of("each of ranks 0-1 waits", "the job goes on waiting, since rank 1 has an open port");
        assertThat(watch(now -> blocked(1, 10, -5, now, "has an open port")))
                .containsExactly(5, new Finding(false, lines));
    }

    @Test
    void aViewSurvivesItsJourney() {
        RankView view = blocked(3, Long.MAX_VALUE, Long.MIN_VALUE, 2, "one", "two\n");
        assertThat(RankView.of(view.toNote(7))).isEqualTo(view);
    }
}
