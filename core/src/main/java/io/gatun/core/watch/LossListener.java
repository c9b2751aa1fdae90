package io.gatun.core.watch;

/** Hears of the ranks that a bootstrap has lost. Any thread may call. */
public interface LossListener {
    /** A rank of this job seems to have ended without closing it. If it never had a link, nothing else shows that. */
    void suspect(int rank);

    /** Nobody will report losses from now on, so the ranks have to watch each other. */
    void keepWatch();

    /** As {@link #keepWatch()}, and waits until this rank's part in that has begun. */
    void awaitWatch();
}
