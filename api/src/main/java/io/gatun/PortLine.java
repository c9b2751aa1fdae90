package io.gatun;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.bootstrap.Visit;
import io.gatun.core.support.Daemons;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A root's line to another job's root, through a port. The socket is used on a thread of its own, so that an interrupt
 * does not close it, and so that the root can give up when its own group fails.
 */
final class PortLine implements UnaryOperator<String>, AutoCloseable {
    private static final long CHECK_MILLIS = 100;

    private final Channel group;
    private final Supplier<Visit> visits;
    private final boolean accepting;
    private final boolean interruptible;
    private @Nullable Visit visit;

    /** @param accepting whether to try the next visit if one has gone before it said anything */
    PortLine(Channel group, Supplier<Visit> visits, boolean accepting, boolean interruptible) {
        this.group = group;
        this.visits = visits;
        this.accepting = accepting;
        this.interruptible = interruptible;
    }

    /** Throws what a collective would: that the channel is revoked or closed, or that one of its ranks has died. */
    static void requireUsable(Channel group) {
        group.newTask(() -> true).run();
    }

    @Override
    public String apply(String mine) {
        // Before a caller is taken from the port, which the next accept may then have.
        requireUsable(group);
        if (interruptible && Thread.currentThread().isInterrupted()) {
            throw new GatunException(Kind.INTERRUPTED, "interrupted while joining another job");
        }
        FutureTask<String> swap = new FutureTask<>(() -> swap(mine));
        Thread worker = Daemons.start("gatun-join", swap);
        try {
            return await(swap, worker);
        } finally {
            worker.interrupt();
            Daemons.awaitEnd(worker);
        }
    }

    private String await(FutureTask<String> swap, Thread worker) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return swap.get(CHECK_MILLIS, TimeUnit.MILLISECONDS);
                } catch (TimeoutException notYet) {
                    requireUsable(group);
                } catch (InterruptedException e) {
                    interrupted = true;
                    if (interruptible) {
                        worker.interrupt();
                    }
                } catch (ExecutionException e) {
                    throw e.getCause() instanceof GatunException failure
                            ? new GatunException(failure.kind(), String.valueOf(failure.getMessage()), failure)
                            : new GatunException(Kind.RESOURCE, "cannot talk to the other job: " + e.getCause(), e);
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private String swap(String mine) {
        while (visit == null) {
            visit = visits.get();
            try {
                return visit.swap(mine);
            } catch (GatunException e) {
                if (!accepting || e.kind() != Kind.PORT) {
                    throw e;
                }
                close();
            }
        }
        return visit.swap(mine);
    }

    @Override
    public void close() {
        if (visit != null) {
            visit.close();
            visit = null;
        }
    }
}
