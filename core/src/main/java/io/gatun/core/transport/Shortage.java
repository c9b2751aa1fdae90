package io.gatun.core.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.gatun.bindings.linux.ErrnoException;
import io.gatun.core.GatunException;
import org.jspecify.annotations.Nullable;

/**
 * A lack of descriptors or kernel memory that keeps a transport from connecting. The transport tries again until it has
 * passed. One that lasts fails this rank, since no peer is to blame. Only for the engine's owner.
 */
public final class Shortage {
    /** How long to wait before trying again. */
    public static final long PAUSE_NANOS = MILLISECONDS.toNanos(10);

    private static final long PATIENCE_SECONDS = 30;

    /** Failures that lie further apart belong to different shortages. */
    private static final long GAP_NANOS = SECONDS.toNanos(5);

    private final TransportHost host;
    private @Nullable ErrnoException cause;
    private long first;
    private long latest;

    public Shortage(TransportHost host) {
        this.host = host;
    }

    /** Notes a call that failed, and is to be tried again. */
    public void note(ErrnoException failure) {
        assert host.isOwner();
        long now = host.nanoTime();
        first = cause == null || now - latest > GAP_NANOS ? now : first;
        latest = now;
        cause = failure;
    }

    /** A connection has been made. */
    public void end() {
        cause = null;
    }

    /** Whether it is too early to try again. */
    public boolean isPausing() {
        return cause != null && host.nanoTime() - latest < PAUSE_NANOS;
    }

    public void throwIfLasting() {
        ErrnoException lasting = cause;
        if (lasting != null && latest - first >= SECONDS.toNanos(PATIENCE_SECONDS)) {
            end();
            throw new GatunException(
                    GatunException.Kind.RESOURCE,
                    host.self() + " has been unable to make a connection for " + PATIENCE_SECONDS + " s: "
                            + lasting.getMessage(),
                    lasting);
        }
    }
}
