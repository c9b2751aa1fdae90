package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.Steps;
import io.gatun.core.trace.Activity;
import io.gatun.core.trace.Recorder;
import io.gatun.core.watch.CallSite;

/** Times a task, as a child that is abandoned when the task ends. So the end of a task need not ask whether it is traced. */
final class TaskSpan extends Operation {
    private final Recorder.Span span;

    private TaskSpan(Engine engine, Recorder.Span span) {
        super(engine);
        this.span = span;
    }

    /** The library's own chores have no name, and are left out. Owner only. */
    static void open(TaskOperation task, Recorder recorder) {
        if (task.steps.name().equals(Steps.UNNAMED) && CallSite.isLibrary(task.steps)) {
            return;
        }
        // A part of a blocking task may overlap other parts, and its time is counted already.
        boolean holdsCaller = task.isDrivenByWaiter() && task.engine.runningTask == null;
        Activity activity = holdsCaller ? Activity.COLLECTIVE : Activity.BACKGROUND;
        Recorder.Span span = recorder.begin(activity, task.steps.name(), task.steps.bytes());
        task.adopt(new Chain.Node<>(new TaskSpan(task.engine, span)));
    }

    @Override
    void begin() {}

    @Override
    boolean borrowsFromCaller() {
        return true;
    }

    @Override
    void abandon(GatunException reason) {
        span.end();
    }
}
