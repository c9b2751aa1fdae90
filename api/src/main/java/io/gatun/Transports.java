package io.gatun;

import io.gatun.Card.Entry;
import io.gatun.Card.State;
import io.gatun.bindings.linux.ErrnoException;
import io.gatun.bindings.linux.UnixSockets;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.ProcessId;
import io.gatun.core.bootstrap.Bootstrap;
import io.gatun.core.engine.Engine;
import io.gatun.core.engine.message.Routes;
import io.gatun.core.network.HostKey;
import io.gatun.core.network.Membership;
import io.gatun.core.transport.Transport;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Opens this rank's transports, learns the other ranks' {@link Card}s, and says which transport reaches whom. Network
 * transports are opened only when the cards show a need. Any thread may call.
 */
final class Transports implements Routes {
    private static final int SHM = 0;

    private record Slot(Entry entry, @Nullable Transport transport) {
        Slot(State state, String reason) {
            this(new Entry(state, reason), null);
        }
    }

    /** A process of another job. */
    private static final class Stranger {
        final Card card;
        final byte[] secret;

        Stranger(Card card, byte[] secret) {
            this.card = card;
            this.secret = secret;
        }
    }

    private final class Members implements Membership {
        private final boolean spansHosts;

        Members(boolean spansHosts) {
            this.spansHosts = spansHosts;
        }

        @Override
        public byte @Nullable [] secret(ProcessId process) {
            if (process.job() == engine.self().job()) {
                return jobSecret;
            }
            Stranger stranger = strangers.get(process);
            return stranger == null ? null : stranger.secret;
        }

        @Override
        public boolean spansHosts() {
            return spansHosts;
        }
    }

    private final Engine engine;
    private final List<TransportKind> kinds;
    private final TransportChoice choice;
    private final String host = HostKey.local();
    /** Only processes of one user attach to each other. */
    private final String node = host + "/" + UnixSockets.ownUid();

    private final List<Slot> slots = new CopyOnWriteArrayList<>();
    private final Map<ProcessId, Stranger> strangers = new ConcurrentHashMap<>();
    private final Map<ProcessId, String> reachedBy = new ConcurrentHashMap<>();
    private volatile List<Card> cards;
    private volatile byte @Nullable [] jobSecret;
    private @Nullable Members network;

    Transports(Engine engine, Bootstrap bootstrap) {
        this(engine, bootstrap, TransportKind.ALL);
    }

    /** Throws, with each transport's reason, if some rank of the job has no transport in common with this one. */
    Transports(Engine engine, Bootstrap bootstrap, List<TransportKind> kinds) {
        this.engine = engine;
        this.kinds = kinds;
        choice = new TransportChoice(engine.settings(), kinds);
        Slot unneeded = new Slot(State.OFF, "a job on one node opens it only if asked to, as by --transports shm,tcp");
        slots.add(open(kinds.get(SHM), new Members(false)));
        for (TransportKind kind : kinds.subList(SHM + 1, kinds.size())) {
            slots.add(choice.allows(kind) ? unneeded : disallowed());
        }
        cards = parse(bootstrap.allGather(card()));
        if (cards.size() > 1 && needNetwork(cards)) {
            jobSecret = bootstrap.secret();
            openNetworkFor(cards);
            cards = parse(bootstrap.allGather(card()));
            requireRoutes(cards.size());
            explainSlowerNetwork(cards);
        }
    }

    private boolean needNetwork(List<Card> group) {
        boolean need = false;
        for (Card card : group) {
            need |= card.wantsNetwork()
                    || !card.entries().get(SHM).isOpen()
                    || !card.node().equals(node);
        }
        return need;
    }

    /** How others reach this process, as it stands. */
    String card() {
        List<Entry> entries = new ArrayList<>();
        boolean wantsNetwork = false;
        for (int i = 0; i < kinds.size(); i++) {
            entries.add(slots.get(i).entry());
            wantsNetwork |= i != SHM && choice.asksFor(kinds.get(i));
        }
        return new Card(host, node, wantsNetwork, entries).text();
    }

    private static List<Card> parse(List<String> texts) {
        List<Card> cards = new ArrayList<>();
        for (String text : texts) {
            cards.add(Card.parse(text, cards.size()));
        }
        return cards;
    }

    /** Learns of a process of another job, and lets it in over the network. It must hold the same secret for this one. */
    void introduce(ProcessId process, Card card, byte[] secret) {
        strangers.put(process, new Stranger(card, secret));
    }

    void forget(ProcessId process) {
        strangers.remove(process);
        reachedBy.remove(process);
    }

    /**
     * Tells whether a group that has this process needs the network transports, and if so opens them, which changes the
     * {@link #card()}. If they were opened for one host and now span several, opens more.
     */
    synchronized boolean openNetworkFor(List<Card> group) {
        boolean spansHosts = false;
        for (Card card : group) {
            spansHosts |= !card.host().equals(host);
        }
        boolean needed = needNetwork(group);
        if (needed && (network == null || (spansHosts && !network.spansHosts()))) {
            network = new Members(spansHosts);
            for (int i = SHM + 1; i < kinds.size(); i++) {
                slots.set(i, open(kinds.get(i), network));
            }
        }
        return needed;
    }

    /** Those of this job and of the jobs that it has joined. */
    long processesOnThisHost() {
        return Stream.concat(cards.stream(), strangers.values().stream().map(stranger -> stranger.card))
                .filter(card -> card.host().equals(host))
                .count();
    }

    /** The first rank of each other host of this job. */
    List<Integer> otherHosts() {
        Set<String> seen = new HashSet<>(Set.of(host));
        List<Integer> firsts = new ArrayList<>();
        for (int rank = 0; rank < cards.size(); rank++) {
            if (seen.add(cards.get(rank).host())) {
                firsts.add(rank);
            }
        }
        return firsts;
    }

    private Slot open(TransportKind kind, Membership membership) {
        if (!choice.allows(kind)) {
            return disallowed();
        }
        String absence = kind.absence();
        if (absence != null) {
            return new Slot(State.ABSENT, absence);
        }
        try {
            Transport transport = kind.open(new LinkLog(engine, kind.name, reachedBy), membership);
            Slot slot = new Slot(new Entry(State.OPEN, transport.address()), transport);
            engine.add(transport);
            return slot;
        } catch (GatunException | ErrnoException e) {
            if (e instanceof GatunException refusal && refusal.kind() == Kind.ARGUMENT) {
                throw refusal;
            }
            return new Slot(State.BROKEN, String.valueOf(e.getMessage()));
        }
    }

    private Slot disallowed() {
        return new Slot(State.OFF, "not allowed by " + choice);
    }

    private void requireRoutes(int size) {
        ProcessId self = engine.self();
        for (int rank = 0; rank < size; rank++) {
            ProcessId peer = new ProcessId(self.job(), rank);
            if (rank != self.rank() && to(peer).isEmpty()) {
                throw new GatunException(
                        Kind.STARTUP,
                        "no transport connects %s with %s: %s"
                                .formatted(self, peer, String.join("; ", rejections(peer))));
            }
        }
    }

    /** One rank of each host says so if it must pass over a transport that is broken there, or that other hosts have. */
    private void explainSlowerNetwork(List<Card> cards) {
        for (int i = 0; i < kinds.size(); i++) {
            Entry mine = slots.get(i).entry();
            boolean othersHaveIt = false;
            int speaker = -1;
            for (int rank = cards.size() - 1; rank >= 0; rank--) {
                Entry theirs = cards.get(rank).entries().get(i);
                othersHaveIt |= theirs.isOpen();
                if (theirs.state() == mine.state() && cards.get(rank).host().equals(host)) {
                    speaker = rank;
                }
            }
            boolean notable = mine.state() == State.BROKEN || (mine.state() == State.ABSENT && othersHaveIt);
            if (notable && speaker == engine.self().rank()) {
                LoggerFactory.getLogger(Gatun.class)
                        .warn("The host of {} does without {}: {}", engine.self(), kinds.get(i).name, mine.text());
            }
        }
    }

    /** The transport that has reached a process, or else the first that will be tried. */
    String nameOfTransportTo(ProcessId process) {
        if (process.equals(engine.self())) {
            return "self";
        }
        return reachedBy.getOrDefault(
                process, to(process).getFirst().transport().name());
    }

    @Override
    public List<Route> to(ProcessId process) {
        List<Route> routes = new ArrayList<>();
        for (int i = 0; i < kinds.size(); i++) {
            Transport transport = slots.get(i).transport();
            if (transport != null && objection(i, process) == null) {
                routes.add(new Route(transport, cardOf(process).entries().get(i).text()));
            }
        }
        return routes;
    }

    @Override
    public List<String> rejections(ProcessId process) {
        List<String> reasons = new ArrayList<>();
        for (int i = 0; i < kinds.size(); i++) {
            String objection = objection(i, process);
            if (objection != null) {
                reasons.add(kinds.get(i).name + ": " + objection);
            }
        }
        return reasons;
    }

    private @Nullable String objection(int kind, ProcessId process) {
        Entry mine = slots.get(kind).entry();
        Entry theirs = cardOf(process).entries().get(kind);
        if (!mine.isOpen()) {
            return mine.text();
        }
        if (!theirs.isOpen()) {
            return "at " + process + ", " + theirs.text();
        }
        return kind == SHM && !cardOf(process).node().equals(node) ? process + " is on another node" : null;
    }

    @Override
    public String nodeOf(ProcessId process) {
        Card card = cardOf(process);
        return card.entries().get(SHM).isOpen() ? card.node() : process.job() + ":" + process.rank();
    }

    private Card cardOf(ProcessId process) {
        if (process.job() == engine.self().job()) {
            return cards.get(process.rank());
        }
        Stranger stranger = strangers.get(process);
        if (stranger == null) {
            throw new GatunException(
                    Kind.RANK, engine.self() + " knows no " + process + " of job " + Long.toHexString(process.job()));
        }
        return stranger.card;
    }
}
