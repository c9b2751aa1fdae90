package io.gatun.core.engine;

import io.gatun.core.ProcessId;
import io.gatun.core.engine.message.Messaging;
import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.progress.Progress;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** Lets an engine drop processes of other jobs, so that they cost nothing and may be met again. Any thread may call. */
public final class Disconnection {
    private final Messaging messaging;
    private final Progress progress;

    public Disconnection(Engine engine) {
        messaging = engine.messaging;
        progress = engine.progress;
    }

    /** Whether an open channel has the process, or a transfer with it is in flight. */
    public boolean isNeeded(ProcessId process) {
        return progress.callOwned(() -> {
            Peer peer = messaging.peers.find(process);
            return messaging.contexts.include(process) || (peer != null && peer.hasTransfers());
        });
    }

    /**
     * Ends the links to processes that make the same call about this one. Neither end may expect anything more from the
     * other.
     */
    public void startParting(Collection<ProcessId> processes) {
        progress.runOwned(() -> known(processes).forEach(Peer::part));
    }

    /** Waits until those links are gone. An interrupt ends the wait. */
    public void awaitParted(Collection<ProcessId> processes) {
        progress.waiter.awaitUntil(() -> known(processes).stream().noneMatch(Peer::isLinked));
    }

    /** Forgets a process, and returns true, unless it is needed or has a link. */
    public boolean forget(ProcessId process) {
        return progress.callOwned(() -> {
            Peer peer = messaging.peers.find(process);
            boolean free = !isNeeded(process) && (peer == null || !peer.isLinked());
            if (free && peer != null) {
                messaging.peers.forget(peer);
            }
            return free;
        });
    }

    private List<Peer> known(Collection<ProcessId> processes) {
        return processes.stream()
                .flatMap(process -> Stream.ofNullable(messaging.peers.find(process)))
                .toList();
    }
}
