package io.gatun.core.trace;

/** Takes one rank's events. Any thread may call. */
public interface Recorder {
    /** Something that has begun. */
    interface Span {
        void end();
    }

    /** Takes a {@link Activity#SEND} or a {@link Activity#RECEIVE}. */
    void message(Activity activity, int peer, int tag, long bytes);

    /** Begins a {@link Activity#WAIT}, {@link Activity#COLLECTIVE} or {@link Activity#BACKGROUND}. */
    Span begin(Activity activity, String name, long bytes);

    void stall(String name, long waitedNanos);
}
