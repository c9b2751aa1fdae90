package io.gatun.collectives;

import io.gatun.core.Request;
import io.gatun.core.Task;
import java.util.List;
import java.util.function.Function;

/** The ways to make a collective call and wait for its end. */
public enum Manner {
    BLOCKING,
    NONBLOCKING,
    PERSISTENT_STARTED,
    PERSISTENT_RUN;

    static final List<Manner> ALL = List.of(values());

    /** Makes the call, and returns its request without waiting if the manner allows that. Otherwise returns null. */
    public Request begin(BlockingCollectives world, Function<Collectives<?>, Object> call) {
        if (this == BLOCKING || this == NONBLOCKING) {
            return (Request) call.apply(this == BLOCKING ? world : world.nonblocking());
        }
        Task task = (Task) call.apply(world.persistent());
        if (this == PERSISTENT_RUN) {
            task.run();
        } else {
            task.start();
        }
        return task;
    }

    public void run(BlockingCollectives world, Function<Collectives<?>, Object> call) {
        Request request = begin(world, call);
        if (request != null) {
            request.await();
        }
    }
}
