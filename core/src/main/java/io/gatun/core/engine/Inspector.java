package io.gatun.core.engine;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.ProcessId;
import io.gatun.core.support.LibraryThread;
import io.gatun.core.trace.Recorder;
import io.gatun.core.watch.AnyOf;
import io.gatun.core.watch.CallSite;
import io.gatun.core.watch.RankView;
import io.gatun.core.watch.RankView.Counts;
import io.gatun.core.watch.RankView.State;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tells what a rank is doing, and whether anything but another rank could move it on. Any thread may call. */
public final class Inspector {
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(90);

    /** For how long to try to become the engine's owner. A user's reduction may hold it for any time. */
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

    final Set<Stall> stalls = ConcurrentHashMap.newKeySet();

    private final Engine engine;
    private final AtomicInteger errands = new AtomicInteger();
    private @Nullable Traffic traffic;
    private volatile @Nullable Runnable ticker;
    private long lastTick;

    Inspector(Engine engine) {
        this.engine = engine;
    }

    public static Inspector of(Channel channel) {
        return ((EngineChannel) channel).engine.inspector;
    }

    /** Has the service thread run an action about ten times a second, outside the engine. */
    public void everyTick(Runnable action) {
        lastTick = engine.nanoTime();
        ticker = action;
    }

    void tick() {
        Runnable action = ticker;
        if (action != null && engine.nanoTime() - lastTick >= TICK_NANOS) {
            lastTick = engine.nanoTime();
            action.run();
        }
    }

    /** Callers see the change soon, if not at once. */
    public void recordWith(@Nullable Recorder recorder) {
        if (recorder != null || engine.recorder != null) {
            engine.recorder = recorder;
        }
    }

    /** Wraps work for a thread of the library's. The rank is not blocked from now until that has run. */
    public Runnable errand(Runnable work) {
        errands.incrementAndGet();
        return () -> {
            try {
                work.run();
            } finally {
                errands.decrementAndGet();
            }
        };
    }

    /** Runs an action as the engine's owner, so that its calls make no progress and do not count as waiting. */
    public void runOwned(Runnable action) {
        engine.runOwned(action);
    }

    /** Has each thread call {@code schedule} at the places where it races with others, if assertions are on. */
    public void pauseWith(Consumer<PausePoint> schedule) {
        engine.pauseWith(schedule);
    }

    /** Whether the rank has begun to leave its job. */
    public boolean isClosed() {
        return engine.isClosed();
    }

    /** Leaves so many frames of a survey out of the counts. */
    public void ignoreFrames(ProcessId peer, int sent, int received) {
        engine.runOwned(() -> traffic().ignore(peer, sent, received));
    }

    /** Makes all that waits on this rank throw, and every later call too. */
    public void failAll(GatunException reason) {
        engine.runOwned(() -> {
            engine.failAll(reason);
            stalls.forEach(stall -> {
                if (stall.operation instanceof Condition && !stall.operation.hasEnded()) {
                    stall.operation.abandon(reason);
                }
            });
            engine.noteEvent();
        });
    }

    private Traffic traffic() {
        if (traffic == null) {
            traffic = new Traffic(engine);
        }
        return traffic;
    }

    /** Whether a thread has been waiting for a while. Otherwise {@link #view} is sure to be {@link State#ACTIVE}. */
    public boolean isStalled() {
        return !stalls.isEmpty();
    }

    /** What the rank does now. The doubts given are those that the engine cannot know of. */
    public RankView view(boolean detailed, List<String> doubts) {
        if (engine.lock.isHeld()) {
            return viewOwned(detailed, doubts);
        }
        long start = engine.nanoTime();
        while ((detailed || isStalled()) && engine.nanoTime() - start < PATIENCE_NANOS) {
            if (engine.tryEnterUnattended()) {
                try {
                    return viewOwned(detailed, doubts);
                } finally {
                    engine.exitUnattended();
                }
            }
            Thread.yield();
        }
        return view(State.ACTIVE, Counts.NONE, List.of(), detailed ? List.of(whereabouts()) : List.of());
    }

    private RankView view(State state, Counts counts, List<String> doubts, List<String> lines) {
        return new RankView(engine.self().rank(), state, ProcessHandle.current().pid(), counts, doubts, lines);
    }

    private RankView viewOwned(boolean detailed, List<String> outerDoubts) {
        // Before the counts, to which an errand adds before it ends.
        boolean hasErrands = errands.get() != 0;
        List<Stall> waits = stalls.stream()
                .filter(stall -> !(stall.thread instanceof LibraryThread) && !stall.operation.hasEnded())
                .toList();
        List<String> lines = detailed ? lines(waits) : List.of();
        if (waits.isEmpty() || hasErrands || !isBlocked(waits)) {
            return view(State.ACTIVE, Counts.NONE, List.of(), lines);
        }
        long looks = waits.stream().mapToLong(stall -> stall.looks).min().orElseThrow();
        long waited = waits.stream().mapToLong(stall -> stall.waitedNanos).min().orElseThrow();
        Counts counts =
                new Counts(traffic().activity(), traffic().balance(), looks, TimeUnit.NANOSECONDS.toMillis(waited));
        List<String> doubts = new ArrayList<>(outerDoubts);
        addDoubts(waits, doubts);
        return view(State.BLOCKED, counts, doubts, lines);
    }

    private boolean isBlocked(List<Stall> waits) {
        boolean tasksRun = !tasks().isEmpty();
        Thread.State first = engine.lock.firstCaller.getState();
        boolean firstRuns =
                !hasFirstCaller(waits) && (first == Thread.State.RUNNABLE || first == Thread.State.TIMED_WAITING);
        return !firstRuns && waits.stream().allMatch(stall -> stall.isSettled(tasksRun)) && !isMoving();
    }

    private boolean hasFirstCaller(List<Stall> waits) {
        return waits.stream().anyMatch(stall -> stall.thread.equals(engine.lock.firstCaller));
    }

    /** Whether something is under way that the counts of frames may not show, such as a copy or an adapter's access. */
    private boolean isMoving() {
        for (Chain.Node<Work> node = engine.work.head(); node != null; node = node.next()) {
            if (!(node.item instanceof TaskOperation)) {
                return true;
            }
        }
        return engine.unexpected.hasMoreToAbsorb()
                || engine.exposures.hasAccesses()
                || (engine.isClosed() && engine.peers.areDrained())
                || engine.peers.all().stream()
                        .anyMatch(peer -> peer.isConnecting() || (peer.isLinked() && !peer.receives.isEmpty()));
    }

    private List<TaskOperation> tasks() {
        return engine.contexts.all().stream()
                .flatMap(context -> context.tasks.toList().stream())
                .toList();
    }

    private void addDoubts(List<Stall> waits, List<String> doubts) {
        if (engine.lock.hasSecondCaller) {
            doubts.add("has been called by more than one thread");
        }
        if (waits.stream().anyMatch(stall -> asksProgram(stall.operation))
                || tasks().stream().anyMatch(task -> !CallSite.isLibrary(task.steps))
                || engine.contexts.all().stream().anyMatch(Inspector::tellsProgram)) {
            doubts.add("runs a condition, steps or a listener of the program's, which may depend on anything");
        }
        long job = engine.self().job();
        if (engine.contexts.all().stream()
                .flatMap(context -> context.groups.stream())
                .anyMatch(group -> group.members().stream().anyMatch(process -> process.job() != job))) {
            doubts.add("has a communicator with another job");
        }
    }

    private static boolean asksProgram(Operation operation) {
        return switch (operation) {
            case ValueWait value -> !CallSite.isLibrary(value.wanted);
            case Condition any
            when any.condition instanceof AnyOf several ->
                !Arrays.stream(several.requests()).filter(Objects::nonNull).allMatch(CallSite::isLibrary);
            case Condition other -> !CallSite.isLibrary(other.condition);
            default -> false;
        };
    }

    private static boolean tellsProgram(Context context) {
        Runnable listener = context.listener == null ? null : context.listener.get();
        return listener != null && !CallSite.isLibrary(listener);
    }

    private List<String> lines(List<Stall> waits) {
        Narrator narrator = new Narrator(engine);
        List<String> lines = new ArrayList<>();
        if (!hasFirstCaller(waits)) {
            lines.add(whereabouts());
        }
        waits.stream()
                .map(stall -> narrator.waitOf(stall, !stall.thread.equals(engine.lock.firstCaller)))
                .distinct()
                .forEach(lines::add);
        lines.addAll(
                narrator.unmatched(waits.stream().map(stall -> stall.operation).collect(Collectors.toSet())));
        return lines;
    }

    /** Of the thread that joined the job, which is in no long wait for a rank. */
    private String whereabouts() {
        CallSite site = CallSite.of(engine.lock.firstCaller);
        return (site.call().isEmpty() ? "is outside Gatun" : "is in " + site.call()) + site.suffix();
    }
}
