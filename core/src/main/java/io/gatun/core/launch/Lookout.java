package io.gatun.core.launch;

import io.gatun.core.bootstrap.Note;
import io.gatun.core.support.Shortages;
import io.gatun.core.watch.DeadlockWatch;
import io.gatun.core.watch.JobReport;
import io.gatun.core.watch.RankView;
import io.gatun.core.watch.StatusDesk;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;

/** Watches a supervisor's job for deadlocks, and answers {@code gatun status}. Any thread may call. */
public final class Lookout {
    private static final int PROCESSES_NAMED = 256;

    /** After 20 s. */
    private static final int LATE_PERIODS = 80;

    private final Supervisor supervisor;

    public Lookout(Supervisor supervisor) {
        this.supervisor = supervisor;
    }

    /** What each rank is doing. */
    public List<String> view() throws InterruptedException {
        return JobReport.lines(supervisor.survey().ask(Note.ALL, true));
    }

    /** Returns once the job has ended or failed. It costs a short job nothing. */
    public void watch(String title, Consumer<DeadlockWatch.Finding> findings) {
        try {
            if (supervisor.awaitEnd(DeadlockWatch.PERIOD)) {
                return;
            }
            DeadlockWatch watch = new DeadlockWatch(supervisor.survey());
            Runnable looking = () -> keepLooking(watch, findings);
            try (StatusDesk _ = new StatusDesk(() -> status(title))) {
                Shortages.outlast(looking);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void keepLooking(DeadlockWatch watch, Consumer<DeadlockWatch.Finding> findings) {
        try {
            for (long gathering = 0; !supervisor.awaitEnd(DeadlockWatch.PERIOD); ) {
                gathering = supervisor.isGathering() ? gathering + 1 : 0;
                if (gathering == LATE_PERIODS) {
                    findings.accept(new DeadlockWatch.Finding(false, "the job still waits for ranks to join", view()));
                }
                watch.look().ifPresent(findings);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private String status(String title) throws InterruptedException {
        List<RankView> views = supervisor.survey().ask(Note.ALL, true);
        List<String> lines = new ArrayList<>(List.of(title));
        lines.addAll(JobReport.lines(views));
        Map<String, StringJoiner> processes = new LinkedHashMap<>();
        views.stream()
                .filter(view -> view.process() != 0)
                .limit(PROCESSES_NAMED)
                .forEach(view -> processes
                        .computeIfAbsent(supervisor.hostOf(view.rank()), _ -> new StringJoiner(", "))
                        .add("rank " + view.rank() + " is " + view.process()));
        processes.forEach((host, ids) -> lines.add("processes on " + host + ": " + ids));
        return String.join("\n  ", lines);
    }
}
