package io.gatun.core.engine;

import java.util.HashMap;
import java.util.Map;

/**
 * Takes back the buffers of a task that a death or a revocation has ended. A rank that has not heard of that yet would go
 * on reading and writing them, and could take what their owner puts there next for its result. So the task's failure is
 * held back until each rank with a link has echoed the news, by which time its own task has failed. Owner only.
 */
final class Retreat {
    /** For each peer, the count of echoes that includes ours. */
    private final Map<Peer, Long> awaited = new HashMap<>();

    Retreat(EngineChannel channel) {
        Revocation revocation = channel.context.revocation;
        for (Peer peer : channel.engine.peers.all()) {
            if (mayTouchBuffers(peer) && channel.includes(peer)) {
                if (revocation != null) {
                    revocation.tell(peer);
                }
                peer.control(Frames.ECHO, 0, Frames.ASKS, 0, 0);
                awaited.put(peer, ++peer.echoesAsked);
            }
        }
    }

    /** On another node, a rank that is said to be dead is not waited for: its link may take long to end. */
    private static boolean mayTouchBuffers(Peer peer) {
        return peer.connection != null && peer.absence == null && (peer.death == null || peer.sharedMemory() != null);
    }

    static void onEcho(Peer from, int detail) {
        if (detail == Frames.ASKS) {
            from.control(Frames.ECHO, 0, 0, 0, 0);
        } else {
            from.echoesHeard++;
        }
    }

    boolean isOver() {
        awaited.entrySet()
                .removeIf(entry -> !mayTouchBuffers(entry.getKey()) || entry.getKey().echoesHeard >= entry.getValue());
        return awaited.isEmpty();
    }
}
