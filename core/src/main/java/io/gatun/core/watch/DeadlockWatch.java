package io.gatun.core.watch;

import io.gatun.core.GatunException;
import io.gatun.core.Setting;
import io.gatun.core.Settings;
import io.gatun.core.control.Note;
import io.gatun.core.support.Log;
import io.gatun.core.support.Shortages;
import io.gatun.core.watch.RankView.State;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Finds out that no rank of a job can go on. One thread uses it.
 *
 * <p>Ranks answer at different moments, so one round of views proves nothing. But their counts only grow: if two rounds
 * find all ranks blocked, with the same activity and every frame taken, then nothing moved or was on its way between
 * them. A waiter may still have had something to notice, so a third round must show that each has looked since.
 *
 * <p>The rank that was last seen active is asked first.
 */
public final class DeadlockWatch {
    public static final Setting POLICY = new Setting(
            "deadlock", "end", "What to do when all ranks wait: end the job if that is proved, only report, or ignore");

    /** The pause between calls of {@link #look()}. */
    public static final Duration PERIOD = Duration.ofMillis(250);

    /** A job that may yet go on is left in peace for longer. */
    private static final long DOUBTFUL_MILLIS = 5000;

    /** The activity of a rank that has ended: more than it can have had before. */
    private static final long ENDING = 1L << 46;

    /** The values of {@link #POLICY}. */
    public enum Policy {
        END,
        REPORT,
        IGNORE;

        public static Policy of(Settings settings) {
            String value = settings.text(POLICY);
            for (Policy policy : values()) {
                if (policy.name().equalsIgnoreCase(value)) {
                    return policy;
                }
            }
            throw new GatunException(
                    GatunException.Kind.ARGUMENT,
                    POLICY.variable() + " is '" + value + "', but must be end, report or ignore");
        }
    }

    /** A job in which all wait. Unless it is proved that none can go on, there is only one such finding. */
    public record Finding(boolean proved, String headline, List<String> lines) {
        Finding(boolean proved, List<String> lines) {
            this(
                    proved,
                    (proved ? "" : "possible ") + "deadlock: every rank waits, and no message is on its way",
                    lines);
        }

        public String text() {
            return headline + "\n  " + String.join("\n  ", lines);
        }

        /** Where no launcher prints it. */
        public void log() {
            Log.warn(DeadlockWatch.class.getName(), text());
        }
    }

    private final Survey survey;
    private int lastActive;
    private long activity = -1;
    private List<RankView> secondRound = List.of();
    private boolean reported;

    public DeadlockWatch(Survey survey) {
        this.survey = survey;
    }

    /** Keeps looking until the job is over or the thread is interrupted. */
    public static void run(Survey survey, Consumer<Finding> findings) {
        DeadlockWatch watch = new DeadlockWatch(survey);
        Shortages.outlast(() -> {
            try {
                while (survey.awaitNextLook()) {
                    watch.look().ifPresent(findings);
                }
            } catch (InterruptedException over) {
                Thread.currentThread().interrupt();
            }
        });
    }

    /** Takes the next round of views, if the job may be stuck. */
    public Optional<Finding> look() throws InterruptedException {
        if (survey.ask(lastActive, false).getFirst().state() == State.ACTIVE) {
            return Optional.empty();
        }
        List<RankView> views = survey.ask(Note.ALL, false);
        if (!isStill(views) || !isThirdRound(views) || !isWorthTelling(views)) {
            return Optional.empty();
        }
        List<RankView> details = survey.ask(Note.ALL, true);
        if (!isStill(details) || !isThirdRound(details)) {
            return Optional.empty();
        }
        reported = true;
        return Optional.of(new Finding(isProved(details), JobReport.withDoubts(details)));
    }

    private boolean isStill(List<RankView> views) {
        long balance = 0;
        boolean anyBlocked = false;
        for (RankView view : views) {
            if (view.state() == State.ACTIVE) {
                lastActive = view.rank();
                return false;
            }
            anyBlocked |= view.state() == State.BLOCKED;
            balance += view.counts().balance();
        }
        return anyBlocked && balance == 0;
    }

    private boolean isThirdRound(List<RankView> views) {
        long sum = views.stream()
                .mapToLong(view ->
                        view.state() == State.ENDED ? ENDING : view.counts().activity())
                .sum();
        if (sum != activity) {
            activity = sum;
            secondRound = List.of();
            return false;
        }
        if (secondRound.isEmpty()) {
            secondRound = views;
        }
        return views.stream()
                .allMatch(view -> view.state() == State.ENDED
                        || view.counts().looks()
                                > secondRound.get(view.rank()).counts().looks());
    }

    private boolean isWorthTelling(List<RankView> views) {
        return isProved(views)
                || (!reported
                        && views.stream()
                                .allMatch(view -> view.state() == State.ENDED
                                        || view.counts().waitedMillis() >= DOUBTFUL_MILLIS));
    }

    private static boolean isProved(List<RankView> views) {
        return views.stream().allMatch(view -> view.doubts().isEmpty());
    }
}
