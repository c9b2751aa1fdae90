package io.gatun.collectives;

import io.gatun.core.Channel;

/**
 * A step of a {@link Schedule} that is a state machine of its own, such as one on shared memory. It may run on any
 * thread, but never beside other steps of the same rank. It must not block, or use the call after its end.
 */
public interface Stage {
    /** Runs when the schedule gets here. */
    void begin(Call call);

    /** Does what can be done without waiting, and returns true at the end. */
    boolean advance(Call call);

    /** Runs when the collective has ended, also by a failure: the time to let go of its buffers. */
    default void end() {}

    /** The rank of the call's team that it waits for, if it knows. After a long wait, the two compare their calls. */
    default int awaited() {
        return Channel.NO_RANK;
    }
}
