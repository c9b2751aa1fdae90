package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.ProcessId;
import java.util.ArrayList;
import java.util.Collection;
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
    private final List<Peer> casualties = new ArrayList<>();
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

    Collection<Peer> all() {
        return byId.values();
    }

    void forget(Peer peer) {
        byId.remove(peer.id);
        casualties.remove(peer);
        peer.starved.remove();
    }

    void reportFallback(Peer peer, List<String> failures) {
        if (!fallbackReported) {
            fallbackReported = true;
            LoggerFactory.getLogger(Engine.class)
                    .warn("{} reaches {} by a slower transport: {}", engine.self(), peer, String.join("; ", failures));
        }
    }

    /** Those that died, oldest first. */
    List<Peer> casualties() {
        return casualties;
    }

    GatunException describeDeath(Peer peer, String reason) {
        String first = casualties.isEmpty() ? "" : "; the first to die was " + casualties.getFirst();
        return new GatunException(Kind.PEER, peer + " died (" + reason + ")" + first);
    }

    void died(Peer peer, GatunException death) {
        casualties.add(peer);
        engine.contexts.failAllThatInclude(peer, death);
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

    /** Cuts every link, so that peers see this rank as dead. */
    void failAll(String reason, Throwable cause) {
        engine.contexts.failAll(new GatunException(Kind.STATE, reason, cause));
        for (Peer peer : List.copyOf(byId.values())) {
            if (peer.connection != null) {
                peer.connection.sever(reason);
            }
        }
    }

    /** Call it once the transports are closed. */
    @Override
    public void close() {
        for (Peer peer : List.copyOf(byId.values())) {
            peer.end(engine.closedError());
        }
    }
}
