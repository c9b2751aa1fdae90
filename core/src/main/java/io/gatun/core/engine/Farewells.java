package io.gatun.core.engine;

import io.gatun.core.ProcessId;
import java.util.Collection;
import java.util.List;

/** Lets an engine drop processes of other jobs, so that they cost nothing and may be met again. Any thread may call. */
public final class Farewells {
    private final Engine engine;

    public Farewells(Engine engine) {
        this.engine = engine;
    }

    /** Whether an open channel has the process, or a transfer with it is in flight. */
    public boolean isNeeded(ProcessId process) {
        engine.enter();
        try {
            Peer peer = engine.peers.find(process);
            return engine.contexts.include(process) || (peer != null && peer.hasTransfers());
        } finally {
            engine.exit();
        }
    }

    /**
     * Ends the links to processes that make the same call about this one. Neither end may expect anything more from the
     * other.
     */
    public void startParting(Collection<ProcessId> processes) {
        engine.runOwned(() -> known(processes).forEach(Peer::part));
    }

    /** Waits until those links are gone. An interrupt ends the wait. */
    public void awaitParted(Collection<ProcessId> processes) {
        engine.waiter.awaitUntil(() -> known(processes).stream().noneMatch(Peer::isLinked));
    }

    /** Forgets a process, and returns true, unless it is needed or has a link. */
    public boolean forget(ProcessId process) {
        engine.enter();
        try {
            Peer peer = engine.peers.find(process);
            boolean free = !isNeeded(process) && (peer == null || !peer.isLinked());
            if (free && peer != null) {
                engine.peers.forget(peer);
            }
            return free;
        } finally {
            engine.exit();
        }
    }

    private List<Peer> known(Collection<ProcessId> processes) {
        return processes.stream()
                .<Peer>mapMulti((process, found) -> {
                    Peer peer = engine.peers.find(process);
                    if (peer != null) {
                        found.accept(peer);
                    }
                })
                .toList();
    }
}
