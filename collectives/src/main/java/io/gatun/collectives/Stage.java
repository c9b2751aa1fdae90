package io.gatun.collectives;

/** A step of a {@link Schedule} that is a state machine of its own, such as one on shared memory. */
public interface Stage {
    /** Runs when the schedule gets here. */
    void begin(Call call);

    /** Does what can be done without waiting, and returns true at the end. */
    boolean advance();
}
