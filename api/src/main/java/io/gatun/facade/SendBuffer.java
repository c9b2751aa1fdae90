package io.gatun.facade;

import io.gatun.Requests;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.data.Datatype;
import io.gatun.internal.Interrupts;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.Queue;

/**
 * Sends that never wait: each copies its message, within a budget for the copies still in flight. Thread-safe. The
 * caller's buffer is free again as soon as a send returns.
 */
public final class SendBuffer {
    private record Pending(Request request, long bytes) {}

    /** Other MPIs send short messages without the attached buffer, so programs that attach too little still work. */
    private static final int SPARE_BYTES = 64 * 1024;

    private long capacity = SPARE_BYTES;
    private final Queue<Pending> pending = new ArrayDeque<>();
    private long used;

    /** Sets the budget from the size of the program's buffer. */
    public synchronized void attach(int bytes) {
        capacity = (long) bytes + SPARE_BYTES;
    }

    /** Waits as {@link #flush()} does, and takes the budget away. */
    public synchronized void detach() {
        flush();
        attach(0);
    }

    /** Copies the message and starts to send it. Throws if it does not fit, or if an earlier message has failed. */
    public synchronized void send(
            Channel channel, MemorySegment data, long offset, long count, Datatype type, int to, int tag) {
        long bytes = type.checkFits(data, offset, count);
        if (to == Channel.NO_RANK) {
            return;
        }
        while (!pending.isEmpty() && Requests.hasEnded(pending.element().request)) {
            release(pending.remove());
        }
        if (bytes > capacity - used) {
            makeRoom(bytes);
        }
        MemorySegment copy = Packing.copyOf(data, offset, count, type);
        pending.add(new Pending(channel.startSend(copy, 0, bytes, Datatype.PACKED, to, tag, SendMode.STANDARD), bytes));
        used += bytes;
    }

    private void makeRoom(long bytes) {
        for (Iterator<Pending> all = pending.iterator(); all.hasNext(); ) {
            Pending next = all.next();
            if (Requests.test(next.request)) {
                all.remove();
                release(next);
            }
        }
        if (bytes > capacity - used) {
            throw new GatunException(
                    Kind.BUFFER,
                    "a buffered send of %d bytes does not fit: %d of the send buffer's %d bytes are free"
                            .formatted(bytes, capacity - used, capacity));
        }
    }

    /** Waits until every message has left. Ignores interrupts. */
    public synchronized void flush() {
        while (!pending.isEmpty()) {
            release(pending.remove());
        }
    }

    private void release(Pending sent) {
        used -= sent.bytes;
        Interrupts.await(sent.request);
    }
}
