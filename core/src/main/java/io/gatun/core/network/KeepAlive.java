package io.gatun.core.network;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.gatun.bindings.linux.TcpSocket;
import org.jspecify.annotations.Nullable;

/**
 * Tells a cut link from a paused peer, by whether the peer's kernel is still heard.
 *
 * <p>The kernel ends an idle connection itself when its keepalive probes go unanswered. With data waiting it sends
 * none, and retries for a quarter of an hour. TCP_USER_TIMEOUT would shorten that, but would also end a connection to a
 * paused peer whose buffers are full. Such a peer's kernel keeps sending its own probes, so we count packets instead.
 * Where they cannot be counted, only the kernel ends a link. Only the thread that owns the engine may call.
 */
public final class KeepAlive {
    private static final int PROBES_PER_TIMEOUT = 5;
    /** A longer gap between looks means that this process was paused, and says nothing about the peer. */
    private static final long LONGEST_STEP = SECONDS.toNanos(1);

    /** How long after a silence the end of the connection may still be its result. */
    private static final long DOUBT_NANOS = SECONDS.toNanos(2);

    private final TcpSocket socket;
    private int timeoutSeconds;
    private long packets;
    private long lookedAt;
    private long silentNanos;
    private long watchedNanos;
    private long doubtNanos;

    KeepAlive(TcpSocket socket, int timeoutSeconds, long now) {
        this.socket = socket;
        this.lookedAt = now;
        setTimeout(timeoutSeconds);
    }

    void setTimeout(int seconds) {
        timeoutSeconds = seconds;
        int interval = Math.max(1, seconds / PROBES_PER_TIMEOUT);
        socket.keepAlive(interval, seconds / interval - 1);
    }

    /** Why the link counts as cut, or null. Call it at least once a second. */
    public @Nullable String lost(long now) {
        long step = Math.min(now - lookedAt, LONGEST_STEP);
        lookedAt = now;
        watchedNanos += step;
        long before = packets;
        packets = socket.packetsReceived();
        // While we leave data unread the peer may have data waiting too, and then neither kernel probes often.
        silentNanos = packets < 0 || packets != before || socket.unreadBytes() > 0 ? 0 : silentNanos + step;
        doubtNanos = silentNanos > SECONDS.toNanos(timeoutSeconds) / 2 ? DOUBT_NANOS : Math.max(0, doubtNanos - step);
        return silentNanos < SECONDS.toNanos(timeoutSeconds) ? null : silence();
    }

    /** Whether the peer may have given this end up meanwhile, so that a reset does not mean that it has gone. */
    public boolean wasSilentLately() {
        return doubtNanos > 0;
    }

    /** The connection's age, less any time for which this process was paused. */
    long watchedNanos() {
        return watchedNanos;
    }

    String silence() {
        return "its host has not answered for " + timeoutSeconds + " s (" + Connector.TIMEOUT.variable() + ")";
    }
}
