package io.gatun.verbs;

import static io.gatun.bindings.linux.RawMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.rdma.WorkLayout.Completion;

/** A completion queue of a {@link SimulatedFabric}. It never tells the operation, which failed completions lack. */
@SuppressWarnings("EnumOrdinal") // The enums follow the C ones.
final class SimulatedCompletions {
    private static final int FIELDS = 4;

    long handle;
    boolean armed;
    private final SimulatedFabric fabric;
    private final SimulatedFabric.Mailbox channel;
    private final long[] entries;
    private int oldest;
    private int next;
    private int count;

    SimulatedCompletions(SimulatedFabric fabric, int capacity, SimulatedFabric.Mailbox channel) {
        this.fabric = fabric;
        this.channel = channel;
        entries = new long[capacity * FIELDS];
    }

    /** Polling it will free {@code places} of the pair's send queue. */
    void add(long id, CompletionStatus status, long bytes, SimulatedQueuePair pair, int places) {
        fabric.require(count++ * FIELDS < entries.length, "a completion queue overflowed");
        entries[next] = id;
        entries[next + 1] = (long) status.ordinal() << 32 | bytes;
        entries[next + 2] = places;
        entries[next + 3] = pair.handle;
        next = next + FIELDS == entries.length ? 0 : next + FIELDS;
        if (armed) {
            armed = false;
            channel.add(handle);
        }
    }

    int poll(int capacity, long into) {
        int taken = Math.min(count, capacity);
        for (int i = 0; i < taken; i++) {
            long entry = into + i * Completion.BYTES;
            ALL.set(JAVA_LONG, entry + Completion.ID, entries[oldest]);
            ALL.set(JAVA_INT, entry + Completion.STATUS, (int) (entries[oldest + 1] >>> 32));
            ALL.set(JAVA_INT, entry + Completion.LENGTH, (int) entries[oldest + 1]);
            if (entries[oldest + 2] > 0 && fabric.exists(entries[oldest + 3])) {
                fabric.get(entries[oldest + 3], SimulatedQueuePair.class).sendsHeld -= (int) entries[oldest + 2];
            }
            oldest = oldest + FIELDS == entries.length ? 0 : oldest + FIELDS;
        }
        count -= taken;
        return taken;
    }
}
