package io.gatun.supervisor;

import io.gatun.core.control.Note;

/** The ranks of a job that run on one host, as their {@link Supervisor} sees them. Any thread may call. */
public interface Node {
    /** Hands a note to the ranks. It is dropped if they are gone, which the supervisor hears of anyway. */
    void send(Note note);

    /** Starts to end the ranks that still run. */
    void stop();

    /** After {@link #stop()}, waits until the ranks have ended and their output is delivered, and frees everything. */
    void awaitStopped() throws InterruptedException;
}
