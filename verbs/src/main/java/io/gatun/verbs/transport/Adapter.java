package io.gatun.verbs.transport;

import io.gatun.bindings.linux.ResourceLimit;
import io.gatun.core.GatunException;
import io.gatun.core.memory.Chunk;
import io.gatun.core.support.Log;
import io.gatun.verbs.Access;
import io.gatun.verbs.CompletionChannel;
import io.gatun.verbs.CompletionQueue;
import io.gatun.verbs.Completions;
import io.gatun.verbs.Device;
import io.gatun.verbs.MemoryRegion;
import io.gatun.verbs.ProtectionDomain;
import io.gatun.verbs.VerbsException;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.IntFunction;
import org.agrona.CloseHelper;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** What the links on one device share: a domain, completion queues, outgoing packets and registered chunks. */
final class Adapter {
    /** The most completions that one link can have waiting. */
    static final int LINK_COMPLETIONS = SendQueue.MAX_DEPTH + Packets.MAX_WINDOW + Packets.SPARE_RECEIVES;

    private static final int BATCH = 16;
    private static final int FEWEST_LINKS_PER_QUEUE = 8;
    private static final int MOST_LINKS_PER_QUEUE = 256;
    /** The share of the locked-memory limit that the pool may take. */
    private static final int POOL_SHARE = 8;

    final Device device;
    final ProtectionDomain domain;
    final CompletionChannel channel;
    final PacketPool pool;

    private final Completions completions = new Completions(BATCH);
    private final Int2ObjectHashMap<VerbsLink> links = new Int2ObjectHashMap<>();
    private final IdentityHashMap<Chunk, MemoryRegion> regions = new IdentityHashMap<>();
    private final Set<Chunk> refused = Collections.newSetFromMap(new WeakHashMap<>());
    private final int linksPerQueue;
    private CompletionQueue[] queues = {};
    private int lastLinkId;
    private boolean shortageReported;

    Adapter(Device device, int jobSize) {
        this.device = device;
        linksPerQueue = Math.min(
                Math.clamp(jobSize, FEWEST_LINKS_PER_QUEUE, MOST_LINKS_PER_QUEUE),
                device.maxCompletions() / LINK_COMPLETIONS);
        domain = device.newProtectionDomain();
        try {
            long affordable = ResourceLimit.LOCKED_BYTES.get().soft() / POOL_SHARE / Packets.BYTES;
            pool = pinOrShrink(
                    Math.clamp(affordable, PacketPool.LEAST_PACKETS, PacketPool.MOST_PACKETS),
                    PacketPool.LEAST_PACKETS,
                    packets -> new PacketPool(domain, packets));
            channel = device.newCompletionChannel();
        } catch (RuntimeException e) {
            CloseHelper.quietClose(domain);
            throw e;
        }
    }

    /** Makes something that pins memory, at its least size if the wanted one is refused. */
    <T> T pinOrShrink(int wanted, int least, IntFunction<T> maker) {
        try {
            return maker.apply(wanted);
        } catch (VerbsException shortage) {
            T smaller = maker.apply(least);
            reportShortage("uses fewer buffers", shortage);
            return smaller;
        }
    }

    /** A queue that cannot overflow with one more link on it. */
    CompletionQueue queueWithRoom() {
        for (CompletionQueue queue : queues) {
            if (links.values().stream().filter(link -> link.uses(queue)).count() < linksPerQueue) {
                return queue;
            }
        }
        CompletionQueue added = channel.newCompletionQueue(linksPerQueue * LINK_COMPLETIONS);
        queues = Arrays.copyOf(queues, queues.length + 1);
        queues[queues.length - 1] = added;
        return added;
    }

    /** Never the same twice, so that a late completion of a closed link finds no other. */
    int newLinkId() {
        return ++lastLinkId;
    }

    void add(VerbsLink link) {
        links.put(link.id, link);
    }

    void remove(VerbsLink link) {
        links.remove(link.id);
    }

    /** Hands a batch of completions to their links, and returns how many. It never calls the engine. */
    int reap() {
        int reaped = 0;
        for (CompletionQueue queue : queues) {
            int count = poll(queue);
            for (int i = 0; i < count; i++) {
                long id = completions.id(i);
                VerbsLink link = links.get(WorkIds.link(id));
                if (link != null) {
                    link.completed(id, completions, i);
                }
            }
            reaped += count;
        }
        return reaped;
    }

    /** Makes the channel's descriptor readable at the next completion. Returns false if there is work already. */
    boolean arm() {
        try {
            for (CompletionQueue queue : queues) {
                queue.requestNotification(false);
            }
        } catch (GatunException e) {
            abandonQueues(e);
            return false;
        }
        return reap() == 0;
    }

    void drainNotifications() {
        CompletionQueue notified;
        do {
            notified = channel.poll();
        } while (notified != null);
    }

    /** The chunk's region, registered on first use and until the chunk is closed, or null if it was refused. */
    @Nullable
    MemoryRegion regionOf(Chunk chunk) {
        MemoryRegion region = regions.get(chunk);
        return region != null || refused.contains(chunk) ? region : register(chunk);
    }

    private @Nullable MemoryRegion register(Chunk chunk) {
        regions.values().removeIf(region -> !region.isOpen());
        try {
            chunk.markRegistered();
            // Some devices refuse an access that they do not have.
            Access atomic = device.hasAtomics() ? Access.REMOTE_ATOMIC : Access.LOCAL_WRITE;
            MemoryRegion region =
                    domain.register(chunk.memory(), chunk.arena(), Access.REMOTE_READ, Access.REMOTE_WRITE, atomic);
            regions.put(chunk, region);
            return region;
        } catch (GatunException e) {
            refused.add(chunk);
            if (chunk.memory().scope().isAlive()) {
                reportShortage("copies long messages", e);
            }
            return null;
        }
    }

    private int poll(CompletionQueue queue) {
        try {
            return queue.poll(completions);
        } catch (GatunException e) {
            abandonQueues(e);
            return 0;
        }
    }

    /** A completion queue that fails has lost completions, and stays broken. */
    private void abandonQueues(GatunException failure) {
        CompletionQueue[] broken = queues;
        queues = new CompletionQueue[0];
        List.copyOf(links.values()).forEach(link -> link.abandon(failure.toString()));
        CloseHelper.quietCloseAll(broken);
    }

    private void reportShortage(String consequence, GatunException cause) {
        if (!shortageReported) {
            shortageReported = true;
            Log.warn(
                    VerbsTransport.class.getName(), "RDMA " + consequence + ", which is slower: " + cause.getMessage());
        }
    }
}
