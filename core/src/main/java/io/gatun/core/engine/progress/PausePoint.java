package io.gatun.core.engine.progress;

/** The places where threads race for an engine. While assertions are on, a test can hold a thread up at each. */
public enum PausePoint {
    /** A thread has become the owner. */
    ENTERED,
    /** An action is in the hand-over queue, and nobody has been told. */
    HANDED_OVER,
    /** A waiter has stopped spinning, and is about to look for itself. */
    LOOKING,
    /** A waiter has looked for the last time, and is about to park. */
    PARKING,
    /** An operation is about to end and wake its waiter. */
    ENDING,
    /** The service thread has armed the transports. */
    ARMED,
    /** The service thread is about to sleep. */
    SLEEPING,
    /** The service thread has woken. */
    WOKEN
}
