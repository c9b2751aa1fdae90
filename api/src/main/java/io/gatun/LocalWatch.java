package io.gatun;

import io.gatun.core.GatunException;
import io.gatun.core.bootstrap.Note;
import io.gatun.core.support.Shortages;
import io.gatun.core.watch.DeadlockWatch;
import io.gatun.core.watch.JobReport;
import io.gatun.core.watch.RankView;
import io.gatun.core.watch.StatusDesk;
import io.gatun.core.watch.Survey;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Watches a job whose ranks are threads of this JVM. Any thread may call. */
final class LocalWatch implements Survey {
    private final int size;
    private final IntFunction<@Nullable Gatun> members;

    /** @param members gives null for a rank that has not joined yet */
    LocalWatch(int size, IntFunction<@Nullable Gatun> members) {
        this.size = size;
        this.members = members;
    }

    @Override
    public List<RankView> ask(int rank, boolean detailed) {
        return (rank == Note.ALL ? IntStream.range(0, size) : IntStream.of(rank))
                .mapToObj(each -> view(each, detailed))
                .toList();
    }

    private RankView view(int rank, boolean detailed) {
        Gatun member = members.apply(rank);
        if (member == null) {
            return RankView.of(rank, RankView.State.ACTIVE, "has not joined the job");
        }
        return member.oversight.isClosed()
                ? RankView.of(rank, RankView.State.ENDED, "has closed the job")
                : member.oversight.view(detailed);
    }

    /** What each rank is doing, as lines that continue a message. */
    String view() {
        return "\n  " + String.join("\n  ", JobReport.lines(ask(Note.ALL, true)));
    }

    /** Returns at an interrupt. */
    void watch(Consumer<Throwable> failures) {
        DeadlockWatch watch = new DeadlockWatch(this);
        Runnable looking = () -> keepLooking(watch, failures);
        try (StatusDesk _ = new StatusDesk(() -> "local job of " + size + " ranks" + view())) {
            Shortages.outlast(looking);
        }
    }

    private static void keepLooking(DeadlockWatch watch, Consumer<Throwable> failures) {
        try {
            while (true) {
                watch.look().ifPresent(finding -> {
                    if (finding.proved()) {
                        failures.accept(new GatunException(GatunException.Kind.DEADLOCK, finding.text()));
                    } else {
                        finding.log();
                    }
                });
                Thread.sleep(DeadlockWatch.PERIOD);
            }
        } catch (InterruptedException over) {
            // The thread's work is done.
        }
    }
}
