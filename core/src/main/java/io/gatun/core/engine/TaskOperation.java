package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Steps;
import io.gatun.core.Task;
import io.gatun.core.memory.Chunk;
import io.gatun.core.memory.Pin;
import io.gatun.core.trace.Recorder;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Advances steps and owns what they start. A blocking task is advanced by its caller alone, a task that steps started by
 * their task, and any other by the engine's polls.
 */
final class TaskOperation extends Operation implements Task, Work {
    final EngineChannel channel;

    final Steps steps;
    private final Chain.Node<TaskOperation> onContext = new Chain.Node<>(this);
    private final Chain.Node<TaskOperation> asSubtask = new Chain.Node<>(this);
    private final Chain.Node<Work> scheduled = new Chain.Node<>(this);
    private final Chain<Operation> children = new Chain<>();
    private final Chain<TaskOperation> subtasks = new Chain<>();
    private final List<Pin> pins = new ArrayList<>();
    /** Whether its steps may spin for a moment on a flag, which is quicker than coming back to them. */
    boolean lingers;

    private int pinsUsed;
    private boolean blocking;
    private boolean advancing;
    private @Nullable Throwable thrown;
    private @Nullable Retreat retreat;

    TaskOperation(EngineChannel channel, Steps steps) {
        super(channel.engine);
        this.channel = channel;
        this.steps = steps;
    }

    @Override
    public void run() {
        refuseIfActive();
        engine.waiter.refuseInsideSteps();
        int spins = 0;
        engine.enter();
        try {
            activate();
            blocking = true;
            if (admit() && !endsAtOnce()) {
                spins = engine.waiter.spins();
                engine.waiter.spinOwned(this, spins);
            }
        } finally {
            engine.exit();
        }
        if (!hasEnded()) {
            engine.waiter.awaitLong(this, false, spins);
        }
        conclude();
    }

    /** Most small blocking tasks do, so a task joins its context's list only when it has not. */
    private boolean endsAtOnce() {
        lingers = true;
        boolean ended = callSteps(-1);
        lingers = false;
        if (ended) {
            return true;
        }
        channel.context.tasks.add(onContext);
        GatunException missed = channel.failureOfTasks();
        if (missed != null) {
            abandon(missed);
        }
        return hasEnded();
    }

    @Override
    public void start() {
        refuseIfActive();
        activate();
        if (engine.tryEnter()) {
            try {
                beginOwned();
            } finally {
                engine.exit();
            }
        } else {
            engine.handOver(asBeginning());
        }
        engine.pollSoon();
    }

    @Override
    void begin() {
        TaskOperation parent = engine.runningTask;
        blocking = parent != null && parent.blocking;
        if (admit()) {
            channel.context.tasks.add(onContext);
            if (parent == null) {
                engine.schedule(scheduled);
            } else {
                parent.subtasks.add(asSubtask);
            }
            drive();
        }
    }

    private boolean admit() {
        thrown = null;
        GatunException refusal = channel.refusalOfTasks();
        if (refusal != null) {
            fail(refusal);
            return false;
        }
        Recorder recorder = engine.recorder;
        if (recorder != null) {
            TaskSpan.open(this, recorder);
        }
        return true;
    }

    void adopt(Chain.Node<Operation> child) {
        children.add(child);
    }

    /** Keeps library memory from being reused until the task ends. Returns null for other memory. */
    @Nullable
    Chunk pin(MemorySegment buffer, long offset, long bytes) {
        if (pinsUsed == pins.size()) {
            pins.add(new Pin());
        }
        Chunk chunk = engine.heap.pin(pins.get(pinsUsed), buffer, offset, bytes);
        pinsUsed += chunk == null ? 0 : 1;
        return chunk;
    }

    @Override
    public int work() {
        return drive() ? 1 : 0;
    }

    @Override
    boolean drive() {
        if (hasEnded() || advancing || onContext.chain() == null) {
            return hasEnded();
        }
        if (!subtasks.isEmpty()) {
            driveSubtasks();
        }
        return hasEnded() || (retreat == null ? callSteps(-1) : endRetreat(retreat));
    }

    private void driveSubtasks() {
        Chain.Node<TaskOperation> node = subtasks.head();
        while (node != null) {
            Chain.Node<TaskOperation> next = node.next();
            node.item.drive();
            node = next;
        }
    }

    @Override
    void stalled(long waitedNanos) {
        for (Chain.Node<TaskOperation> node = subtasks.head(); node != null; node = node.next()) {
            node.item.stalled(waitedNanos);
        }
        if (!hasEnded() && onContext.chain() != null && retreat == null) {
            callSteps(waitedNanos);
        }
    }

    /** Advances the steps, or reports a stall if the time is not negative. Returns whether the task has ended. */
    private boolean callSteps(long stalledNanos) {
        TaskOperation outer = engine.runningTask;
        engine.runningTask = this;
        advancing = true;
        boolean done = false;
        try {
            if (stalledNanos < 0) {
                done = steps.advance();
            } else {
                steps.stalled(stalledNanos);
            }
        } catch (GatunException e) {
            noteFailure(e);
        } catch (RuntimeException | Error e) {
            thrown = e;
            noteFailure(new GatunException(Kind.STATE, "its steps threw " + e, e));
        } finally {
            advancing = false;
            engine.runningTask = outer;
        }
        if (hasFailed()) {
            return giveUp();
        }
        if (done) {
            end();
        }
        return done;
    }

    /** Ends a task that has failed, or begins a {@link Retreat} if peers may still use its buffers. Returns which. */
    private boolean giveUp() {
        boolean failsEverywhere = channel.refusalOfTasks() != null && !engine.isClosed();
        if (failsEverywhere && retreat == null) {
            GatunException reason = Objects.requireNonNull(failure());
            children.toList().forEach(child -> child.abandon(reason));
            if (pinsUsed != 0 || !children.isEmpty()) {
                retreat = new Retreat(channel);
            }
        }
        if (failsEverywhere && retreat != null) {
            return false;
        }
        end();
        return true;
    }

    private boolean endRetreat(Retreat begun) {
        // A transfer that has matched goes on to its end.
        boolean over = children.isEmpty() && begun.isOver();
        if (over) {
            end();
        }
        return over;
    }

    @Override
    boolean isDrivenByWaiter() {
        return blocking;
    }

    @Override
    void abandon(GatunException reason) {
        if (!hasEnded()) {
            noteFailure(reason);
            if (!advancing) {
                giveUp();
            }
        }
    }

    @Override
    void release() {
        onContext.remove();
        asSubtask.remove();
        scheduled.remove();
        engine.contexts.noteEnded(channel.context);
        // Another task of this rank may have been waiting for this one.
        engine.noteEvent();
        if (!children.isEmpty()) {
            releaseChildren();
        }
        if (pinsUsed != 0) {
            releasePins();
        }
        retreat = null;
    }

    private void releaseChildren() {
        GatunException reason = failure();
        for (Operation child = children.removeFirst(); child != null; child = children.removeFirst()) {
            if (reason != null) {
                child.abandon(reason);
            } else if (child.borrowsFromCaller()) {
                child.abandon(new GatunException(Kind.STATE, "the blocking task that started it ended first"));
            } else if (child instanceof TaskOperation task) {
                task.asSubtask.remove();
                engine.schedule(task.scheduled);
            }
        }
    }

    @Override
    boolean borrowsFromCaller() {
        return blocking;
    }

    private void releasePins() {
        if (hasFailed() && (retreat == null || !retreat.isOver())) {
            // Peers may still be writing there, and will not say when they stop: the memory is never reused.
            pins.clear();
        } else {
            for (int i = 0; i < pinsUsed; i++) {
                if (!engine.heap.unpin(pins.get(i))) {
                    noteFailure(Payload.closedInFlight());
                }
            }
        }
        pinsUsed = 0;
    }

    @Override
    void collect() {
        // What a user's own code threw, in an operation for example, reaches the caller as it is.
        if (thrown instanceof Error error) {
            throw error;
        }
        if (thrown instanceof RuntimeException exception) {
            throw exception;
        }
        if (!hasFailed()) {
            steps.finish();
        }
    }

    @Override
    public String toString() {
        return steps.name();
    }
}
