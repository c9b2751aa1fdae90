package io.gatun.core.transport;

/** The engine's end of one link. */
public interface LinkListener {
    /** Takes some of the link's frames and returns how many. Call it again while frames remain. */
    int readable();

    /**
     * The link has ended: every frame that arrived has been taken, every {@link Completion} has been called, and the
     * peer can no longer reach this process's memory. The link is not used again.
     */
    void closed(String reason);

    /** As {@link #closed}, but with no word from the peer's host, so the peer may be alive and only cut off. */
    default void lost(String reason) {
        closed(reason);
    }
}
