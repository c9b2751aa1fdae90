package io.gatun.core.engine;

import io.gatun.bindings.linux.RawMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * Flow control: keeps messages that came before their receives, within a budget. Owner only.
 *
 * <p>A sender may send a window of bytes eagerly and gets that credit back as its messages are matched, or kept within
 * the budget. Without credit it only announces a message. The store absorbs announced messages that nobody has asked
 * for, while the budget lasts, so that two ranks may both send before they receive.
 */
final class UnexpectedStore {
    private static final long MOST_ABSORBED = 256 * 1024;
    private static final long LARGEST_WINDOW = 8 * 1024 * 1024;
    private static final long SMALLEST_BUFFER = 64;
    private static final long MOST_SPARE_BYTES = 4 * 1024 * 1024;

    /** About what an {@link Arrival} takes on the Java heap. */
    private static final long ARRIVAL_BYTES = 400;

    private final Engine engine;
    private final long budget;
    private final long window;
    private final Chain<Arrival> unabsorbed = new Chain<>();
    private final Chain<Peer> starved = new Chain<>();
    private final ArrayDeque<Arrival> spareArrivals = new ArrayDeque<>();
    private final ArrayDeque<ReceiveOperation> spareFetches = new ArrayDeque<>();

    /** By the logarithm of their size. */
    private final List<ArrayDeque<MemorySegment>> spareBuffers = new ArrayList<>();

    private long held;
    private long spareBytes;
    private long round;

    UnexpectedStore(Engine engine, long budget) {
        this.engine = engine;
        this.budget = budget;
        window = Math.min(LARGEST_WINDOW, budget / engine.jobSize());
    }

    /** The credit that each sender starts with. */
    long window() {
        return window;
    }

    /** Accounts for an eager message that has left its link. */
    void refund(Peer peer, long bytes, boolean kept) {
        peer.creditOwed += bytes + Peer.ENVELOPE_COST;
        if (peer.creditOwed >= window / 2) {
            repay(peer, kept);
        }
    }

    private void repay(Peer peer, boolean kept) {
        if (held > budget && (kept || peer.starved.chain() != null)) {
            BadFrameException.require(!kept || peer.creditOwed <= window, "it sent more than its credit");
            starved.add(peer.starved);
        } else {
            peer.control(Frames.CREDIT, 0, 0, peer.creditOwed, 0);
            peer.creditOwed = 0;
        }
    }

    Arrival keep(Connection from, int tag, long address, int bytes) {
        Arrival arrival = newArrival(from);
        arrival.envelope.tag = tag;
        arrival.envelope.bytes = bytes;
        MemorySegment buffer = newBuffer(bytes);
        MemorySegment.copy(RawMemory.ALL, address, buffer, 0, bytes);
        arrival.payload = buffer;
        return arrival;
    }

    Arrival keep(Connection from, Announcement announcement) {
        Arrival arrival = newArrival(from);
        arrival.envelope.copyFrom(announcement);
        if (!announcement.synchronous && announcement.bytes <= MOST_ABSORBED) {
            arrival.round = round;
            unabsorbed.add(arrival.unabsorbed);
        }
        return arrival;
    }

    /** Absorbs what has waited since before the previous call: a receive that comes soon saves the extra copy. */
    int absorb() {
        int absorbed = 0;
        for (Arrival next = unabsorbed.first(); hasMoreToAbsorb(); next = unabsorbed.first()) {
            if (next == null || next.round == round) {
                break;
            }
            next.unabsorbed.remove();
            ReceiveOperation fetch = spareFetches.isEmpty() ? new ReceiveOperation(engine) : spareFetches.pop();
            next.absorb(fetch, newBuffer(next.envelope.bytes));
            absorbed++;
        }
        round++;
        return absorbed;
    }

    boolean hasMoreToAbsorb() {
        return !unabsorbed.isEmpty() && held < budget;
    }

    private Arrival newArrival(Connection from) {
        if (spareArrivals.isEmpty()) {
            return new Arrival(this, from);
        }
        spareBytes -= ARRIVAL_BYTES;
        return spareArrivals.pop().reuse(from);
    }

    private MemorySegment newBuffer(long bytes) {
        int sizeClass = Long.SIZE - Long.numberOfLeadingZeros(Math.max(bytes, SMALLEST_BUFFER) - 1);
        while (spareBuffers.size() <= sizeClass) {
            spareBuffers.add(new ArrayDeque<>(0));
        }
        held += (1L << sizeClass) + ARRIVAL_BYTES;
        MemorySegment spare = spareBuffers.get(sizeClass).poll();
        if (spare == null) {
            return Payload.newArray(1L << sizeClass);
        }
        spareBytes -= spare.byteSize();
        return spare;
    }

    void recycle(Arrival arrival) {
        arrival.unabsorbed.remove();
        MemorySegment buffer = arrival.payload;
        arrival.payload = null;
        if (spareBytes < MOST_SPARE_BYTES) {
            spareArrivals.push(arrival);
            spareBytes += ARRIVAL_BYTES;
            if (buffer != null) {
                spareBuffers.get(Long.numberOfTrailingZeros(buffer.byteSize())).push(buffer);
                spareBytes += buffer.byteSize();
            }
        }
        if (buffer != null) {
            held -= buffer.byteSize() + ARRIVAL_BYTES;
            Peer peer = held > budget ? null : starved.removeFirst();
            for (; peer != null; peer = starved.removeFirst()) {
                repay(peer, false);
            }
        }
    }

    void recycle(ReceiveOperation fetch) {
        if (spareFetches.isEmpty()) {
            spareFetches.push(fetch);
        }
    }
}
