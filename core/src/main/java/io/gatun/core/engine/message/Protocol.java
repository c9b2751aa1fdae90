package io.gatun.core.engine.message;

import io.gatun.core.GatunException;

/**
 * A conversation between ranks besides messages. It is {@linkplain Messaging#register registered} once, and then gets its
 * frames and every event that could leave one of its operations waiting. Owner only.
 */
public interface Protocol extends AutoCloseable {
    /** The kinds of its frames: negative numbers that nothing else uses. */
    int[] frameKinds();

    /** Releases the frame, or returns false to get it again. By default all its frames are control frames. */
    default boolean onFrame(Connection from, int kind, long frame, int length) {
        from.readControl(this, kind, frame, length);
        return true;
    }

    default void onControl(Connection from, int kind, int id, int detail, long bytes, long handle) {}

    /** A channel has been opened, perhaps after frames for it came. */
    default void onOpen(Context context) {}

    /** The news of a death, which may come before the end of the peer's link. */
    default void onDeath(Peer peer) {}

    /** The peer has no link any more, and cannot reach this rank's memory. */
    default void onPeerEnded(Peer peer, GatunException reason, boolean died) {}

    /** Runs soon after a peer has gone in whatever way, and outside any frame's handler. */
    default void onAbsence() {}

    /** Fails what waits for other ranks, because this one closes or cannot go on. */
    default void failAll(GatunException reason) {}

    /** Whether something is under way that no frame may show, so that a waiting rank is not blocked. */
    default boolean isMoving() {
        return false;
    }

    /** Runs before the transports unmap what peers have shared. */
    @Override
    public default void close() {}
}
