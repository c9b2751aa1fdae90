package io.gatun.verbs.transport;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.verbs.QueuePair;
import io.gatun.verbs.SendRequest;

/**
 * Keeps count of a queue pair's send queue. It asks for a completion only where a buffer or a caller waits for one, or
 * to free places, since a completion also ends the unsignalled requests before it. A post that fails ends the link.
 */
final class SendQueue {
    static final int MAX_DEPTH = 32;
    static final int MIN_DEPTH = 4;

    // What a request holds, unless it is a packet of the pool.
    static final int NOTHING = -1;
    static final int PIECE = -2;

    private final VerbsLink link;
    private final QueuePair pair;
    private final PacketPool pool;
    private final SendRequest request = new SendRequest();
    private final int inlineBytes;
    private final int[] held;
    private int oldest;
    private int next;
    private int count;
    private int unsignalled;

    SendQueue(VerbsLink link, QueuePair pair, int depth, PacketPool pool) {
        this.link = link;
        this.pair = pair;
        this.pool = pool;
        inlineBytes = pair.sizes().inlineBytes();
        held = new int[depth];
    }

    int depth() {
        return held.length;
    }

    /** Sends a packet and takes over giving it back to the pool. Returns false if there is no room. */
    boolean sendPacket(int packet, int bytes) {
        boolean inline = bytes <= inlineBytes;
        if (!post(request.buffer(pool.region, packet, bytes).inline(inline), inline ? NOTHING : packet)) {
            return false;
        }
        if (inline) {
            pool.give(packet);
        }
        return true;
    }

    boolean sendCredits(int credits) {
        request.buffer(pool.region, PacketPool.creditPacket(credits), Packets.HEADER);
        return post(request.inline(Packets.HEADER <= inlineBytes), NOTHING);
    }

    /** Returns false if there is no room, or if the link has failed. Throws only if a piece itself is at fault. */
    boolean post(SendRequest work, int holds) {
        return post(work, holds, holds != NOTHING || unsignalled + 1 >= held.length / 2);
    }

    /** Whether the peer's adapter has acknowledged everything. If not, makes sure that a completion will tell. */
    boolean flush() {
        if (unsignalled > 0) {
            // An empty write needs no key and no receive.
            post(new SendRequest().write(0, 0), NOTHING, true);
        }
        return count == 0;
    }

    /** Ends the requests up to the one at this place, and returns how many of them were pieces of transfers. */
    int retireThrough(int place) {
        int pieces = 0;
        for (boolean last = false; !last && count > 0; count--) {
            int holds = held[oldest];
            if (holds >= 0) {
                pool.give(holds);
            } else if (holds == PIECE) {
                pieces++;
            }
            last = oldest == place;
            oldest = after(oldest);
        }
        return pieces;
    }

    /** Call it once the queue pair is gone. */
    void retireAll() {
        retireThrough(NOTHING);
    }

    private boolean post(SendRequest work, int holds, boolean signalled) {
        try {
            if (count == held.length
                    || link.hasFailed()
                    || pair.tryPost(work.id(WorkIds.send(link.id, next)).signalled(signalled)) == 0) {
                return false;
            }
        } catch (GatunException e) {
            if (holds == PIECE && (e.kind() == Kind.BUFFER || e.kind() == Kind.ARGUMENT)) {
                throw e;
            }
            link.fail(e);
            return false;
        }
        held[next] = holds;
        next = after(next);
        count++;
        unsignalled = signalled ? 0 : unsignalled + 1;
        return true;
    }

    private int after(int place) {
        return place + 1 == held.length ? 0 : place + 1;
    }
}
