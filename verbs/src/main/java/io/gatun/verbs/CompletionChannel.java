package io.gatun.verbs;

import io.gatun.bindings.rdma.IbVerbs;
import java.time.Duration;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Lets a thread sleep until one of several completion queues, which it owns, has something. A queue appears here once
 * after each {@link CompletionQueue#requestNotification}. Events are acknowledged for you. Any thread may call.
 */
public final class CompletionChannel extends Resource {
    final Long2ObjectHashMap<CompletionQueue> queues = new Long2ObjectHashMap<>();
    private final Device device;
    private final IbVerbs.Channel channel;

    CompletionChannel(Device device) {
        super(device.rdma, device.name());
        this.device = device;
        channel = rdma.verbs.createCompletionChannel(device.context);
        dependOn(rdma);
    }

    /** A queue that notifies this channel. It must have room for all that can complete before it is polled. */
    public CompletionQueue newCompletionQueue(int entries) {
        return call(() -> new CompletionQueue(device, entries, this));
    }

    /** The next queue that has notified, or null. */
    public @Nullable CompletionQueue poll() {
        return this.<@Nullable CompletionQueue>call(() -> queues.get(rdma.verbs.nextCompletionEvent(handle())));
    }

    /** The next queue that notifies, or null after the timeout. */
    public @Nullable CompletionQueue await(Duration timeout) {
        return Waits.onDescriptor(descriptor(), timeout, this::poll);
    }

    /** A file descriptor that is readable while {@link #poll()} has something. It stays this channel's. */
    public int descriptor() {
        return channel.descriptor();
    }

    long handle() {
        return channel.handle();
    }

    @Override
    void destroy() {
        rdma.verbs.destroyCompletionChannel(handle());
    }
}
