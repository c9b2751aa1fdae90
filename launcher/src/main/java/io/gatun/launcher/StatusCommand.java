package io.gatun.launcher;

import io.gatun.core.control.PublishedText;
import io.gatun.core.support.Daemons;
import io.gatun.core.watch.StatusServer;
import io.gatun.launcher.input.BadInput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** {@code gatun status}: prints what the ranks of this user's jobs on this host are doing. */
final class StatusCommand {
    private static final String USAGE = """
            Usage: gatun status [PROCESS...]
            Prints where each rank of your running jobs is, and its unmatched messages. Run it where gatun run runs.
            Of jobs that other launchers started, it shows the ranks on this host.
            PROCESS is the id of a launcher, or of such a rank. The status is 1 if there is no such job.
            """;
    private static final long PATIENCE_SECONDS = 10;
    private static final Optional<String> SILENT = Optional.of("does not answer; it may be paused");

    private StatusCommand() {}

    static int run(List<String> arguments) throws IOException {
        if (arguments.contains("--help") || arguments.contains("-h")) {
            System.out.print(USAGE);
            return 0;
        }
        List<Long> wanted = arguments.stream()
                .map(word -> (long) BadInput.number("a process id", word, 1, Integer.MAX_VALUE))
                .toList();
        Map<StatusServer.Address, CompletableFuture<Optional<String>>> answers = new LinkedHashMap<>();
        for (StatusServer.Address server : StatusServer.all()) {
            if (wanted.isEmpty() || wanted.contains(server.process())) {
                answers.put(server, ask(server));
            }
        }
        List<Long> missing = new ArrayList<>(wanted);
        List<String> jobs = new ArrayList<>();
        answers.forEach((server, answer) -> answer.join().ifPresent(text -> {
            missing.removeIf(process -> process == server.process());
            jobs.add("process " + server.process() + ": " + text);
        }));
        jobs.forEach(System.out::println);
        missing.forEach(process -> System.err.println("gatun: process " + process + " runs no job of yours"));
        if (jobs.isEmpty() && wanted.isEmpty()) {
            System.err.println("gatun: you have no running job on this host");
        }
        return jobs.isEmpty() || !missing.isEmpty() ? 1 : 0;
    }

    /** All are asked at once, so that paused ones cost the wait only once. */
    private static CompletableFuture<Optional<String>> ask(StatusServer.Address server) {
        return CompletableFuture.supplyAsync(
                        () -> PublishedText.read(server.socket()), task -> Daemons.start("gatun-ask", task))
                .completeOnTimeout(SILENT, PATIENCE_SECONDS, TimeUnit.SECONDS);
    }
}
