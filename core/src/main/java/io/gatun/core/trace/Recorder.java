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

    /** One that feeds both. */
    default Recorder and(Recorder other) {
        Recorder first = this;
        return new Recorder() {
            @Override
            public void message(Activity activity, int peer, int tag, long bytes) {
                first.message(activity, peer, tag, bytes);
                other.message(activity, peer, tag, bytes);
            }

            @Override
            public Span begin(Activity activity, String name, long bytes) {
                Span outer = first.begin(activity, name, bytes);
                Span inner = other.begin(activity, name, bytes);
                return () -> {
                    inner.end();
                    outer.end();
                };
            }

            @Override
            public void stall(String name, long waitedNanos) {
                first.stall(name, waitedNanos);
                other.stall(name, waitedNanos);
            }
        };
    }
}
