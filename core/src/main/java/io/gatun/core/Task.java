package io.gatun.core;

/**
 * Drives {@link Steps} as a reusable request. It counts as done until started, and it fails if its channel is revoked
 * or one of the channel's ranks dies. One thread at a time starts it and waits for it. What the steps use is theirs
 * until it ends.
 */
public interface Task extends Request {
    /**
     * Drives the steps to their end, on this thread alone, so they may use its confined memory. Allocates nothing and
     * ignores interrupts.
     */
    void run();

    /** Starts the steps and returns. From then on any thread may advance them, so they must not use {@linkplain Confinement confined} memory. */
    void start();
}
