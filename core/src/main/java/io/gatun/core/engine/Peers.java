package io.gatun.core.engine;

import io.gatun.core.ProcessId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The processes that this one has dealt with. A process that was never needed costs nothing. Owner only. */
final class Peers implements AutoCloseable {
    private final Engine engine;
    private final Map<ProcessId, Peer> byId = new HashMap<>();
    private @Nullable Routes routes;
    private @Nullable Loopback loopback;
    private int peersMade;
    private boolean fallbackReported;

    Peers(Engine engine) {
        this.engine = engine;
    }

    void useRoutes(Routes routes) {
        this.routes = routes;
    }

    Routes routes() {
        return Objects.requireNonNull(routes, "the engine has not started");
    }

    List<Routes.Route> routesTo(ProcessId id) {
        if (!id.equals(engine.self())) {
            return routes().to(id);
        }
        if (loopback == null) {
            loopback = new Loopback(engine);
            engine.add(loopback);
        }
        return List.of(new Routes.Route(loopback, loopback.address()));
    }

    Peer get(ProcessId id) {
        Peer peer = byId.get(id);
        if (peer == null) {
            peer = new Peer(engine, id, peersMade++);
            byId.put(id, peer);
        }
        return peer;
    }

    @Nullable
    Peer find(ProcessId id) {
        return byId.get(id);
    }

    void forget(Peer peer) {
        byId.remove(peer.id);
        engine.casualties.forget(peer);
        peer.starved.remove();
    }

    void reportFallback(Peer peer, List<String> failures) {
        if (!fallbackReported) {
            fallbackReported = true;
            LoggerFactory.getLogger(Engine.class)
                    .warn("{} reaches {} by a slower transport: {}", engine.self(), peer, String.join("; ", failures));
        }
    }

    /** A copy, so that more may be added while the caller goes through it. */
    List<Peer> all() {
        return List.copyOf(byId.values());
    }

    void leave() {
        byId.values().forEach(Peer::sayLeaving);
    }

    boolean areDrained() {
        for (Peer peer : byId.values()) {
            if (!peer.isDrained()) {
                return false;
            }
        }
        return true;
    }

    void severAll(String reason) {
        for (Peer peer : all()) {
            List.copyOf(peer.links).forEach(link -> link.sever(reason));
        }
    }

    /** Call it once the transports are closed. */
    @Override
    public void close() {
        for (Peer peer : all()) {
            peer.end(engine.closedError());
        }
    }
}
