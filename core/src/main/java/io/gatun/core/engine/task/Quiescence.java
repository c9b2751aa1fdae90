package io.gatun.core.engine.task;

import io.gatun.core.GatunException;
import io.gatun.core.engine.message.Connection;
import io.gatun.core.engine.message.Endpoint;
import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.message.Protocol;
import io.gatun.core.engine.message.TextFrame;
import io.gatun.core.engine.wire.Frames;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * Takes back the buffers of a task that a death or a revocation has ended. A rank that has not heard of that yet would go
 * on reading and writing them, and could take what their owner puts there next for its result. So the task's failure is
 * held back until each rank with a link has echoed the news, by which time its own task has failed. Owner only.
 */
public final class Quiescence implements Protocol {
    /** A control frame. Detail: {@link Frames#ASKS} if it is to be answered by another. */
    private static final int ECHO = -20;

    private final Map<Peer, Long> asked = new HashMap<>();
    private final Map<Peer, Long> heard = new HashMap<>();

    /** Asks the channel's ranks for echoes, and returns a test of whether all have come. */
    BooleanSupplier begin(Endpoint channel) {
        assert channel.progress.isOwner();
        Map<Peer, Long> awaited = new HashMap<>();
        TextFrame revocation = channel.context.revocation;
        for (Peer peer : channel.messaging.peers.all()) {
            if (mayTouchBuffers(peer) && channel.includes(peer)) {
                if (revocation != null) {
                    channel.messaging.failures.tell(peer, revocation);
                }
                peer.control(ECHO, 0, Frames.ASKS, 0, 0);
                awaited.put(peer, asked.merge(peer, 1L, Long::sum));
            }
        }
        return () -> {
            awaited.entrySet()
                    .removeIf(echo -> !mayTouchBuffers(echo.getKey())
                            || heard.getOrDefault(echo.getKey(), 0L) >= echo.getValue());
            return awaited.isEmpty();
        };
    }

    /** On another node, a rank that is said to be dead is not waited for: its link may take long to end. */
    private static boolean mayTouchBuffers(Peer peer) {
        return peer.connection != null && peer.absence == null && (peer.death == null || peer.sharedMemory() != null);
    }

    @Override
    public int[] frameKinds() {
        return new int[] {ECHO};
    }

    @Override
    public void onControl(Connection from, int kind, int id, int detail, long bytes, long handle) {
        if (detail == Frames.ASKS) {
            from.peer.control(ECHO, 0, 0, 0, 0);
        } else {
            heard.merge(from.peer, 1L, Long::sum);
        }
    }

    @Override
    public void onPeerEnded(Peer peer, GatunException reason, boolean died) {
        asked.remove(peer);
        heard.remove(peer);
    }
}
