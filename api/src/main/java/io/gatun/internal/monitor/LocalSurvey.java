package io.gatun.internal.monitor;

import io.gatun.core.GatunException;
import io.gatun.core.control.Note;
import io.gatun.core.watch.DeadlockWatch;
import io.gatun.core.watch.JobReport;
import io.gatun.core.watch.RankView;
import io.gatun.core.watch.StatusServer;
import io.gatun.core.watch.Survey;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Watches a job whose ranks are threads of this JVM. Any thread may call. */
public final class LocalSurvey implements Survey {
    private final int size;
    private final IntFunction<@Nullable RankMonitor> members;

    /** @param members gives null for a rank that has not joined yet */
    public LocalSurvey(int size, IntFunction<@Nullable RankMonitor> members) {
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
        RankMonitor member = members.apply(rank);
        if (member == null) {
            return RankView.of(rank, RankView.State.ACTIVE, "has not joined the job");
        }
        return member.isClosed()
                ? RankView.of(rank, RankView.State.ENDED, "has closed the job")
                : member.view(detailed);
    }

    /** What each rank is doing, as lines that continue a message. */
    public String view() {
        return "\n  " + String.join("\n  ", JobReport.lines(ask(Note.ALL, true)));
    }

    /** Returns at an interrupt. */
    public void watch(Consumer<Throwable> failures) {
        try (StatusServer _ = new StatusServer(() -> "local job of " + size + " ranks" + view())) {
            DeadlockWatch.run(this, finding -> {
                if (finding.proved()) {
                    failures.accept(new GatunException(GatunException.Kind.DEADLOCK, finding.text()));
                } else {
                    finding.log();
                }
            });
        }
    }
}
