package io.gatun.verbs;

import io.gatun.bindings.linux.ErrnoException;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.lang.ref.Reference;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Where work requests end. Closing it closes the queue pairs that use it. Any thread may call. */
public final class CompletionQueue extends Resource {
    final Device device;
    final long handle;

    private final @Nullable CompletionChannel channel;

    CompletionQueue(Device device, int entries, @Nullable CompletionChannel channel) {
        super(device.rdma, device.name());
        Checks.range("the size of a completion queue", entries, 1, device.maxCompletions());
        this.device = device;

        this.channel = channel;
        handle = rdma.verbs.createCompletionQueue(device.context, entries, channel == null ? 0 : channel.handle());
        dependOn(rdma, channel);
        if (channel != null) {
            channel.queues.put(handle, this);
        }
    }

    /** Replaces the contents of {@code into} with the oldest completions, and returns how many. Allocates nothing. */
    public int poll(Completions into) {
        int count;
        enter();
        try {
            count = device.dataPath.poll(handle, into.capacity(), into.address);
        } finally {
            exit();
            Reference.reachabilityFence(into);
        }
        into.count = Math.max(count, 0);
        if (count < 0) {
            throw new GatunException(Kind.RESOURCE, where() + ": ibv_poll_cq failed with " + count);
        }
        return count;
    }

    /**
     * As {@link #poll}, but waits for a completion, and returns 0 only after the timeout. A queue with no channel
     * spins and allocates nothing. One with a channel sleeps and takes that channel's events, so it should not share it.
     */
    public int await(Completions into, Duration timeout) {
        long start = System.nanoTime();
        while (poll(into) == 0) {
            long left = Waits.nanosLeft(start, timeout);
            if (left <= 0) {
                break;
            }
            Waits.checkInterrupt();
            if (channel == null) {
                Thread.yield();
                continue;
            }
            requestNotification(false);
            if (poll(into) > 0) {
                break;
            }
            channel.await(Duration.ofNanos(left));
        }
        return into.count;
    }

    /**
     * Asks for one event on the channel at the next completion. Those that are already queued cause none, so poll
     * after this and before sleeping.
     *
     * @param solicitedOnly to count only failures and the receives of {@link SendRequest#solicited} requests
     */
    public void requestNotification(boolean solicitedOnly) {
        if (channel == null) {
            throw new GatunException(Kind.STATE, this + " was not made by a CompletionChannel, so it cannot notify");
        }
        int result;
        enter();
        try {
            result = device.dataPath.requestNotification(handle, solicitedOnly);
        } finally {
            exit();
        }
        if (result != 0) {
            throw new VerbsException(new ErrnoException("ibv_req_notify_cq", Math.abs(result)), where());
        }
    }

    @Override
    void destroy() {
        if (channel != null) {
            channel.queues.remove(handle);
        }
        rdma.verbs.destroyCompletionQueue(handle);
    }
}
