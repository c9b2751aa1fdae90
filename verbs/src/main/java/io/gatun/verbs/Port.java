package io.gatun.verbs;

/**
 * One port of a {@link Device} at one moment. Immutable.
 *
 * @param ethernet true for RoCE and iWARP, false for InfiniBand
 * @param maxMessageBytes the most that one work request may move
 */
public record Port(int number, State state, boolean ethernet, int mtuBytes, long maxMessageBytes) {
    /** In the order of {@code enum ibv_port_state}. Only an active port carries data. */
    public enum State {
        UNKNOWN,
        DOWN,
        /** The link is up, but no subnet manager has configured it. */
        INITIALIZING,
        ARMED,
        ACTIVE,
        /** It was active, and is trying to recover from an error. */
        DEFERRED;

        static State of(int code) {
            State[] all = values();
            return code >= 0 && code < all.length ? all[code] : UNKNOWN;
        }
    }
}
