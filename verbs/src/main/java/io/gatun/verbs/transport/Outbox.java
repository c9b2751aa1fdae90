package io.gatun.verbs.transport;

import io.gatun.core.transport.Link;

/**
 * A link's outgoing packet and its credits in both directions. A frame leaves at once while there is credit. Without
 * it, frames gather in the packet, so the faster a rank sends the fewer doorbells it rings for each frame.
 */
final class Outbox {
    private static final int NO_CLAIM = -1;

    private final SendQueue queue;
    private final PacketPool pool;
    private int packet = PacketPool.NONE;
    private int used = Packets.HEADER;
    private int claimed = NO_CLAIM;
    private int credits;
    private int creditsOwed;

    Outbox(SendQueue queue, PacketPool pool) {
        this.queue = queue;
        this.pool = pool;
    }

    /** Room for a frame in the packet, or {@link Link#NO_FRAME}. */
    long claim(int bytes) {
        claimed = NO_CLAIM;
        if (used + Packets.FRAME_HEADER + bytes > Packets.BYTES && !send()) {
            return Link.NO_FRAME;
        }
        if (packet == PacketPool.NONE) {
            packet = pool.take(credits == 0);
            if (packet == PacketPool.NONE) {
                return Link.NO_FRAME;
            }
        }
        claimed = bytes;
        return pool.address + packet + used + Packets.FRAME_HEADER;
    }

    void commit() {
        Packets.putHeader(pool.address + packet + used, claimed);
        used += Packets.FRAME_HEADER + claimed;
        claimed = NO_CLAIM;
    }

    boolean holdsFrames() {
        return used > Packets.HEADER;
    }

    /** Sends the packet if it has frames, and returns false if they must wait. */
    boolean send() {
        if (!holdsFrames()) {
            return true;
        }
        if (credits == 0 || claimed != NO_CLAIM) {
            return false;
        }
        Packets.putHeader(pool.address + packet, creditsOwed);
        if (!queue.sendPacket(packet, used)) {
            return false;
        }
        credits--;
        creditsOwed = 0;
        packet = PacketPool.NONE;
        used = Packets.HEADER;
        return true;
    }

    /** Sends the credits that no packet of frames has taken along. */
    void sendCredits() {
        if (creditsOwed > 0 && queue.sendCredits(creditsOwed)) {
            creditsOwed = 0;
        }
    }

    /** Returns how many there are now. */
    int addCredits(int more) {
        credits += more;
        return credits;
    }

    boolean owesCredits() {
        return creditsOwed > 0;
    }

    void owe(int more) {
        creditsOwed += more;
    }

    /** Forgets a claim that was not committed, so that it keeps no packet from the pool or from the peer. */
    void dropClaim() {
        claimed = NO_CLAIM;
        if (packet != PacketPool.NONE && !holdsFrames()) {
            pool.give(packet);
            packet = PacketPool.NONE;
        }
    }

    void dropFrames() {
        used = Packets.HEADER;
        dropClaim();
    }
}
