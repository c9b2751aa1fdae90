package io.gatun.core.engine;

import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.ProcessId;
import io.gatun.core.data.Datatype;
import io.gatun.core.transport.Link;
import io.gatun.core.transport.SharedMemory;
import io.gatun.core.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Another process, or this one: its connection, its credit and the transfers in flight with it. Owner only.
 *
 * <p>Frames go out on the first link that comes up and are read from every link, so order holds even if two ends that
 * connect at once end up with two.
 */
final class Peer {
    /** What a message costs in credit besides its payload: about what its receiver needs to keep it. */
    static final int ENVELOPE_COST = 512;

    /** On a node, longer messages gain more from copying at both ends at once than they lose by a round trip. */
    private static final int MOST_EAGER_ON_NODE = 20 * 1024;

    /** The same for library memory, which needs only one copy. */
    private static final int MOST_EAGER_OF_LIBRARY = 15 * 1024;

    final ProcessId id;

    /** The peer's number in matching. */
    final int index;

    /** Whether the peer's id is greater than this process's. */
    final boolean isJunior;

    final Outbox outbox;
    final Slots<SendOperation> sends = new Slots<>();
    final Slots<ReceiveOperation> receives = new Slots<>();

    /** Where outgoing frames go. */
    @Nullable
    Connection connection;

    /** Why no new message will come from or go to the peer. */
    @Nullable
    GatunException absence;

    /** How it died, as this rank has seen or heard. Its link may still hold its last messages. */
    @Nullable
    GatunException death;

    /** Whether it was given up with no proof that its process has ended, so that it may be going on elsewhere. */
    boolean mayLive;

    /** Whether it is told of every death that this rank knows. */
    boolean isInformed;

    long echoesAsked;
    long echoesHeard;

    /** Whether the peer's receive was waiting for the last message that was announced to it. */
    boolean takesHeads;

    /** Credit that the peer has used and not yet got back. */
    long creditOwed;

    final Chain.Node<Peer> starved = new Chain.Node<>(this);

    /** While it is starved: the contexts and tags for which it has been sent a want, and has not answered. */
    final Set<UnexpectedStore.Pattern> wants = new HashSet<>(0);

    /** Null unless sends wait for credit, or the peer has said what it wants. */
    @Nullable
    Backlog backlog;

    private final Engine engine;
    private final List<String> failures = new ArrayList<>();
    final List<Connection> links = new ArrayList<>(1);
    private @Nullable String suspicion;
    private int routesTried;
    private int openLinks;
    private boolean greeted;
    private boolean left;
    private boolean saidLeaving;
    private boolean parting;
    private boolean heardParting;
    private boolean gone;
    private boolean refusedCall;
    private long credit;
    private int mostEager;
    private int mostEagerOfLibrary;

    Peer(Engine engine, ProcessId id, int index) {
        this.engine = engine;
        this.id = id;
        this.index = index;
        isJunior = id.compareTo(engine.self()) > 0;
        outbox = new Outbox(engine);
    }

    /** Starts to connect, unless that has happened. From then on the peer's death is noticed. */
    void watch() {
        if (routesTried == 0 && connection == null) {
            tryNextRoute();
        }
    }

    private void tryNextRoute() {
        List<Routes.Route> routes = engine.peers.routesTo(id);
        if (routesTried++ < routes.size()) {
            Routes.Route route = routes.get(routesTried - 1);
            route.transport().connect(id, route.address());
            engine.pollSoon();
        } else {
            failures.addAll(engine.peers.routes().rejections(id));
            end(absent("cannot be reached: " + String.join("; ", failures)));
            confirmSuspicion();
        }
    }

    /** Whoever started the job has lost the peer without a farewell. If it cannot be reached either, it has died. */
    void suspect(String how) {
        suspicion = how;
        watch();
        confirmSuspicion();
    }

    private void confirmSuspicion() {
        if (suspicion != null && isUnreachable()) {
            engine.casualties.add(this, suspicion, mayOnlyBeCutOff());
        }
    }

    private GatunException absent(String why) {
        return new GatunException(Kind.PEER, engine.casualties.withFirst(this + " " + why));
    }

    /** Of one that cannot be reached: whether no host has said that it no longer listens. */
    boolean mayOnlyBeCutOff() {
        return !refusedCall;
    }

    void unreachable(Transport transport, String reason, boolean refused) {
        if (connection == null && !gone) {
            refusedCall |= refused;
            failures.add(transport.name() + ": " + reason);
            tryNextRoute();
        }
    }

    Connection connected(Link link) {
        Connection opened = new Connection(engine, this, link);
        if (gone || engine.failure() != null) {
            engine.casualties.explainRefusal(this, link);
            link.sever(this + " was given up before it connected");
            return opened;
        }
        openLinks++;
        links.add(opened);
        if (connection == null) {
            connection = opened;
            int mostInFrame = link.maxFrameBytes() - Frames.PAYLOAD;
            boolean onNode = link.sharedMemory() != null;
            mostEager = onNode ? Math.min(mostInFrame, MOST_EAGER_ON_NODE) : mostInFrame;
            mostEagerOfLibrary = onNode ? MOST_EAGER_OF_LIBRARY : mostEager;
            if (!Outbox.writeControl(link, Frames.CREDIT, 0, 0, engine.unexpected.window(), 0)) {
                link.sever("the new link has no room for a frame");
            }
            if (engine.casualties.changes() != 0) {
                engine.casualties.inform(this);
            }

            if (parting) {
                control(Frames.PARTING, 0, 0, 0, 0);
            }
            if (greeted) {
                outbox.open(link);
            }
            if (!failures.isEmpty()) {
                engine.peers.reportFallback(this, failures);
            }
        }
        return opened;
    }

    void addCredit(long bytes) {
        credit += bytes;
        if (!greeted && connection != null) {
            outbox.open(connection.link);
        }
        greeted = true;
        if (backlog != null) {
            backlog.onCredit();
        }
    }

    boolean hasCredit() {
        return credit >= ENVELOPE_COST;
    }

    void payForEnvelope() {
        credit -= ENVELOPE_COST;
    }

    Backlog backlog() {
        if (backlog == null) {
            backlog = new Backlog(this);
        }
        return backlog;
    }

    void onBacklogGone() {
        backlog = null;
    }

    private boolean holdsSends() {
        return backlog != null && backlog.hasSends();
    }

    /** Whether a message may go in one frame, with no answer from the receiver. */
    boolean takesEager(MemorySegment data, long offset, long bytes) {
        return bytes <= mostEager
                && bytes + ENVELOPE_COST <= credit
                && (bytes <= mostEagerOfLibrary || engine.heap.chunkOf(data, offset) == null);
    }

    /** Reads waiting frames if credit, which may be among them, is all that keeps a message from being eager. */
    void lookForCredit(long bytes) {
        if (bytes <= mostEager && bytes + ENVELOPE_COST > credit && connection != null && !gone) {
            connection.readable();
        }
    }

    /** Returns false if the link has no room. Throws, with nothing sent, if the buffer cannot be read. */
    boolean writeEager(Link link, long context, int tag, MemorySegment data, long offset, Datatype type, long bytes) {
        long frame = link.claim(Frames.PAYLOAD + (int) bytes);
        if (frame == Link.NO_FRAME) {
            return false;
        }
        type.pack(data, offset, 0, RawMemory.ALL, frame + Frames.PAYLOAD, bytes);
        Frames.putInt(frame, tag);
        Frames.putLong(frame + Frames.CONTEXT, context);
        try {
            link.commit();
        } catch (StackOverflowError | OutOfMemoryError e) {
            engine.fault = e;
            throw e;
        }
        credit -= bytes + ENVELOPE_COST;
        return true;
    }

    void control(int kind, int id, int detail, long bytes, long handle) {
        if (!gone) {
            outbox.addControl(kind, id, detail, bytes, handle);
        }
    }

    /** How to share memory with the peer, if it is on this node and still there. */
    @Nullable
    SharedMemory sharedMemory() {
        return connection == null || gone ? null : connection.link.sharedMemory();
    }

    /** Says so once, behind the last envelope. Call it again until it has. */
    void sayLeaving() {
        if (connection != null && !saidLeaving && !holdsSends() && !outbox.hasEnvelopes()) {
            saidLeaving = true;
            control(Frames.LEAVING, 0, 0, 0, 0);
        }
    }

    /** A link that is still being made counts: its other end may be up, and would take silence for a death. */
    boolean isDrained() {
        return gone || ((saidLeaving || connection == null) && outbox.isEmpty() && !hasTransfers() && !isConnecting());
    }

    /** The peer sends no new message, but still finishes those in flight. */
    void leaving() {
        left = true;
        absence = absent("has closed its job");
        engine.contexts.failReceivesFrom(this, absence);
        engine.casualties.noteAbsence();
    }

    /** Neither end expects anything more. The one that knows it of both ends cuts the links, which is no death. */
    void part() {
        if (!gone) {
            parting = true;
            left = true;
            absence = new GatunException(Kind.PEER, this + " has disconnected");
            if (heardParting) {
                links.forEach(link -> link.sever("the two have disconnected"));
            } else if (connection != null) {
                control(Frames.PARTING, 0, 0, 0, 0);
            }
            engine.pollSoon();
        }
    }

    /** A link that was still being made when this end parted belongs to a peer that no channel has. */
    void onParting() {
        heardParting = true;
        if (parting || !engine.contexts.include(id)) {
            part();
        }
    }

    /** Whether it has a link, or one is being made. */
    boolean isLinked() {
        return !gone && (connection != null || routesTried > 0);
    }

    boolean isConnecting() {
        return isLinked() && connection == null;
    }

    boolean hasTransfers() {
        return !sends.isEmpty() || !receives.isEmpty() || holdsSends();
    }

    void linkClosed(String reason, boolean cutOff) {
        if (gone) {
            return;
        }
        GatunException own = engine.failure();
        if (own != null) {
            end(own);
        } else if (left && absence != null) {
            end(absence);
        } else if (--openLinks == 0) {
            // Nothing may be written to its link, not even this news.
            outbox.close(engine.casualties.describe(this, reason));
            end(engine.casualties.add(this, reason, cutOff));
        } else if (connection != null && connection.isClosed()) {
            // Its last words may still come on the other link.
            outbox.close(absent("is gone: " + reason));
        }
    }

    /** With a link, what is in flight ends when that does: until then the peer may still reach memory of this rank. */
    void onDeath(GatunException reason) {
        if (connection == null && !id.equals(engine.self())) {
            end(reason);
            absence = reason;
        }
    }

    /** Whether nothing more can be expected of it. */
    boolean isMissing() {
        return absence != null || death != null;
    }

    /** Whether no transport could connect, and nobody has said why. */
    boolean isUnreachable() {
        return gone && connection == null && death == null;
    }

    /** Fails everything that needs the peer. */
    void end(GatunException reason) {
        if (gone) {
            return;
        }
        gone = true;
        absence = reason;
        if (backlog != null) {
            backlog.failAll(reason);
        }
        outbox.close(reason);
        sends.toList().forEach(send -> send.fail(reason));
        receives.toList().forEach(receive -> receive.fail(reason));
        engine.contexts.failReceivesFrom(this, reason);
        engine.exposures.peerEnded(this, reason, !left);
        engine.casualties.noteAbsence();
        engine.noteEvent();
    }

    boolean isGone() {
        return gone;
    }

    @Override
    public String toString() {
        return id.job() == engine.self().job() ? id.toString() : id + " of job " + Long.toHexString(id.job());
    }
}
