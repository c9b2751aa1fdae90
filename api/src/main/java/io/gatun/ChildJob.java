package io.gatun;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.affinity.CpuSet;
import io.gatun.core.bootstrap.Door;
import io.gatun.core.bootstrap.Invitation;
import io.gatun.core.bootstrap.Note;
import io.gatun.core.launch.Failure;
import io.gatun.core.launch.JobIdentity;
import io.gatun.core.launch.LinePrinter;
import io.gatun.core.launch.LocalNode;
import io.gatun.core.launch.Lookout;
import io.gatun.core.launch.RankSpec;
import io.gatun.core.launch.Supervisor;
import io.gatun.core.support.Daemons;
import io.gatun.core.trace.TraceStream;
import io.gatun.core.watch.DeadlockWatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A job that this process has started on its host and is the launcher of. Its output goes to this JVM's, and it does not
 * outlive this JVM. Any thread may call.
 */
final class ChildJob {
    /** Where the new job calls. It closes, with the reason, if that will never happen. */
    final Door door;

    /** Why the job failed, once it has ended. */
    final CompletableFuture<Optional<Failure>> end = new CompletableFuture<>();

    private final LinePrinter out = new LinePrinter(System.out, _ -> "");
    private final LinePrinter err = new LinePrinter(System.err, _ -> "");
    private final Supervisor supervisor;
    private volatile boolean joined;

    // The supervising thread's, which starts again after a shortage.
    private boolean begun;
    private boolean started;

    /** @param inherited variables for all ranks, unless their program says otherwise */
    ChildJob(List<Program> programs, Map<String, String> inherited, CpuSet cpus, Duration patience) {
        JobIdentity identity = JobIdentity.create(sizeOf(programs));
        supervisor = new Supervisor(Collections.nCopies(identity.size(), "this host"), false, this::print);
        door = Door.toThisHost();
        try {
            Map<String, String> variables = new HashMap<>(inherited);
            variables.put(TraceStream.WANTED.variable(), "");
            // The launcher's part adds one to the id for each time that the ranks join.
            variables.put(Gatun.PARENT.variable(), (identity.id() + 1) + " " + door.name());
            List<RankSpec> ranks = plan(programs, variables, cpus, identity.size());
            LocalNode node = new LocalNode(identity, supervisor);
            supervisor.add(node);
            long deadline = System.nanoTime() + patience.toNanos();
            Daemons.keep("gatun-spawned", () -> supervise(node, ranks, patience, deadline), this::giveUp);
        } catch (IOException e) {
            door.close();
            throw new GatunException(Kind.SPAWN, "cannot spawn: " + e.getMessage(), e);
        }
    }

    private static int sizeOf(List<Program> programs) {
        long size = 0;
        for (Program program : programs) {
            if (program.ranks() < 0 || program.command().isEmpty()) {
                throw new GatunException(
                        Kind.ARGUMENT,
                        "cannot spawn " + program.ranks() + " ranks of the command " + program.command());
            }
            size += program.ranks();
        }
        if (size < 1 || size > Invitation.MAX_RANKS) {
            throw new GatunException(
                    Kind.ARGUMENT, "a spawned job has 1 to " + Invitation.MAX_RANKS + " ranks, not " + size);
        }
        return (int) size;
    }

    private static List<RankSpec> plan(List<Program> programs, Map<String, String> shared, CpuSet cpus, int size)
            throws IOException {
        List<RankSpec> ranks = new ArrayList<>();
        for (int number = 0; number < programs.size(); number++) {
            Program program = programs.get(number);
            Path directory = program.directory().toAbsolutePath();
            List<String> command = ChildCommands.of(program, directory);
            for (int i = 0; i < program.ranks(); i++) {
                Map<String, String> variables = new HashMap<>(shared);
                variables.putAll(program.environment());
                variables.putAll(RankSpec.placeVariables(ranks.size(), size, ranks.size(), size, number));
                ranks.add(new RankSpec(ranks.size(), command, variables, directory, cpus, ""));
            }
        }
        return ranks;
    }

    private void supervise(LocalNode node, List<RankSpec> ranks, Duration patience, long deadline) {
        try {
            if (!begun) {
                begun = true;
                ranks.forEach(rank -> start(node, rank));
                Daemons.keep("gatun-watch", () -> new Lookout(supervisor).watch(title(ranks), this::judge));
                started = true;
            } else if (!started) {
                stop("its parent ran out of memory while it started the ranks");
            }
            if (!supervisor.awaitEnd(Duration.ofNanos(deadline - System.nanoTime())) && !joined) {
                stop("it did not join within " + patience.toSeconds() + " s (GATUN_START_TIMEOUT)");
            }
            Optional<Failure> verdict = supervisor.await();
            out.flush();
            err.flush();
            finish(verdict);
        } catch (InterruptedException | IOException e) {
            giveUp(e);
        }
    }

    private void giveUp(Throwable cause) {
        finish(Optional.of(new Failure(1, "its supervisor met " + cause)));
    }

    private void finish(Optional<Failure> verdict) {
        door.close(verdict.map(Failure::message).orElse("it ended without calling Gatun.init or MPI.Init"));
        end.complete(verdict);
    }

    private static String title(List<RankSpec> ranks) {
        return "spawned job of " + ranks.size() + " ranks";
    }

    /** Workers that wait for their parent are the rule, so only what is proved is told. */
    private void judge(DeadlockWatch.Finding finding) {
        if (finding.proved()) {
            stop(finding.text());
        }
    }

    private static void start(LocalNode node, RankSpec rank) {
        try {
            node.start(rank, LocalNode.NO_INPUT);
        } catch (IllegalArgumentException badVariable) {
            node.reportNotStarted(rank.rank(), badVariable);
        }
    }

    private void print(Note piece) {
        try {
            (piece.kind() == Note.Kind.OUTPUT ? out : err).print(piece);
        } catch (IOException e) {
            throw new UncheckedIOException("a PrintStream does not throw", e);
        }
    }

    void noteJoined() {
        joined = true;
        door.close();
    }

    /** Ends the job, unless it has ended. Does not wait. */
    void stop(String reason) {
        supervisor.fail(new Failure(1, reason));
    }
}
