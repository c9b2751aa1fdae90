package io.gatun.core.engine;

import io.gatun.core.Borrower;
import io.gatun.core.Channel;
import io.gatun.core.Exposure;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.Lender;
import io.gatun.core.Message;
import io.gatun.core.NodeRegion;
import io.gatun.core.ProcessId;
import io.gatun.core.Receiver;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.Sender;
import io.gatun.core.Settings;
import io.gatun.core.Status;
import io.gatun.core.Steps;
import io.gatun.core.Task;
import io.gatun.core.Verdict;
import io.gatun.core.data.Datatype;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Checks arguments, tries the {@link Shortcuts}, and makes operations of everything else. */
final class EngineChannel implements Channel {
    static final Cleaner CLEANER = Cleaner.create();

    final Engine engine;
    final Context context;
    final Members local;
    final Members remote;

    private final Cleaner.Cleanable retirement;
    private final AtomicLong duplicates = new AtomicLong();
    private final BlockingCalls blocking;
    private @Nullable Loans loans;
    private boolean closed;

    private EngineChannel(Engine engine, Context context, Members local, Members remote) {
        this.engine = engine;
        this.context = context;
        this.local = local;
        this.remote = remote;
        blocking = new BlockingCalls(this);
        retirement = CLEANER.register(this, new Retirement(engine, context));
        context.retirement = retirement;
    }

    private record Retirement(Engine engine, Context context) implements Runnable {
        @Override
        public void run() {
            if (!engine.isClosed()) {
                engine.handOver(() -> engine.contexts.retire(context));
            }
        }
    }

    static EngineChannel open(Engine engine, long id, Members local, Members remote) {
        if (local.ownRank == Group.ABSENT) {
            throw new GatunException(Kind.GROUP, engine.self() + " cannot open a channel of a group that it is not in");
        }
        engine.enter();
        try {
            Context context = engine.contexts.get(id);
            if (engine.isClosed()) {
                throw engine.closedError();
            }
            if (context.opened) {
                throw new GatunException(Kind.ARGUMENT, "context " + Long.toHexString(id) + " has been opened before");
            }
            context.opened = true;
            context.groups = List.of(local.group, remote.group);
            if (context.revocation != null) {
                context.revocation.takeOverFromDead();
            }
            return new EngineChannel(engine, context, local, remote);
        } finally {
            engine.exit();
        }
    }

    long checkSend(MemorySegment data, long offset, long count, Datatype type, int to, int tag) {
        if ((to < 0 || to >= remote.size()) && to != NO_RANK) {
            throw badRank(to);
        }
        if (tag < 0) {
            throw badTag(tag);
        }
        return type.checkFits(data, offset, count);
    }

    long checkReceive(MemorySegment data, long offset, long count, Datatype type, int from, int tag) {
        checkPattern(from, tag);
        return type.checkFits(data, offset, count);
    }

    void checkPattern(int from, int tag) {
        if (from < NO_RANK || from >= remote.size()) {
            throw badRank(from);
        }
        if (tag < ANY_TAG) {
            throw badTag(tag);
        }
    }

    void checkRank(int rank) {
        if (rank < 0 || rank >= local.size()) {
            throw badRank(rank);
        }
    }

    private GatunException badRank(int rank) {
        return new GatunException(
                Kind.RANK,
                "rank " + rank + " is not in this communicator, whose ranks are 0 to " + (remote.size() - 1));
    }

    private static GatunException badTag(int tag) {
        return new GatunException(Kind.TAG, "tag " + tag + " is negative; tags run from 0 to " + Integer.MAX_VALUE);
    }

    /** Why no operation may start. A task in flight may go on using a closed channel. Owner only. */
    @Nullable
    GatunException refusal() {
        if (closed && engine.runningTask == null) {
            return closedError();
        }
        return context.refusal;
    }

    private static GatunException closedError() {
        return new GatunException(Kind.STATE, "the communicator is closed");
    }

    /** Owner only. */
    void throwIfClosed() {
        if (closed) {
            throw closedError();
        }
    }

    @Nullable
    GatunException refusalOfTasks() {
        return closed && engine.runningTask == null ? closedError() : failureOfTasks();
    }

    /** Why the tasks that have begun cannot go on. Owner only. */
    @Nullable
    GatunException failureOfTasks() {
        GatunException refusal = context.refusal;
        if (refusal != null || engine.casualties.changes() == 0) {
            return refusal;
        }
        GatunException death = local.death();
        return death != null ? death : remote.death();
    }

    /** Throws what {@link #refusalOfTasks()} returns. Owner only. */
    void throwIfRefused() {
        GatunException refusal = refusalOfTasks();
        if (refusal != null) {
            throw Failures.here(refusal);
        }
    }

    /** Has this channel revoked with another. Owner only. */
    EngineChannel dependOn(EngineChannel parent) {
        context.revokeWith(parent.context);
        return this;
    }

    @Override
    public void revokeWith(@Nullable Channel other) {
        engine.enter();
        try {
            context.revokeWith(other == null ? null : ((EngineChannel) other).context);
        } finally {
            engine.exit();
        }
    }

    /** The first death that stands in the way of a receive from any rank. Owner only. */
    @Nullable
    GatunException unacknowledgedDeath() {
        return remote.death() == null ? null : engine.casualties.firstIn(remote, context.acknowledged);
    }

    boolean includes(Peer peer) {
        return local.includes(peer) || remote.includes(peer);
    }

    /** The oldest message that fits, or null if one may still come. Throws if none can. Owner only. */
    @Nullable
    Arrival find(int from, int tag, boolean outlivesDeaths) {
        GatunException hopeless = refusal();
        if (hopeless == null) {
            Peer peer = from == ANY_SOURCE ? null : remote.peer(from);
            Arrival message = context.findMessage(peer == null ? ANY_SOURCE : peer.index, tag);
            if (message != null) {
                return message;
            }
            if (peer != null) {
                peer.watch();
            }
            engine.unexpected.want(this, peer, tag);
            hopeless = peer != null ? peer.absence : outlivesDeaths ? null : unacknowledgedDeath();
        }
        if (hopeless != null) {
            throw Failures.here(hopeless);
        }
        return null;
    }

    /** For a long wait for any rank: says why it can never end, if that is so. Owner only. */
    @Nullable
    GatunException watchAnySource() {
        // Another thread of this rank could still send.
        boolean hopeless = remote.watchOthers() && !engine.waiter.isShared();
        return hopeless
                ? new GatunException(
                        Kind.PEER, engine.casualties.withFirst("every other rank has closed its job or is gone"))
                : null;
    }

    @Override
    public void send(MemorySegment data, long offset, long count, Datatype type, int to, int tag) {
        long bytes = checkSend(data, offset, count, type, to, tag);
        if (!Shortcuts.send(this, data, offset, type, bytes, to, tag)) {
            blocking.finish(blocking.startSend(data, offset, type, bytes, to, tag));
        }
    }

    /** Whether nothing is wrong with the channel or the peer, and nothing traces, which only operations do. Owner only. */
    boolean isOpenTo(Peer peer) {
        return !closed && context.refusal == null && peer.absence == null && engine.recorder == null;
    }

    @Override
    public long receive(
            MemorySegment data, long offset, long count, Datatype type, int from, int tag, @Nullable Status status) {
        long room = checkReceive(data, offset, count, type, from, tag);
        long bytes = Shortcuts.receive(this, data, offset, type, room, from, tag, status, true);
        return bytes != Shortcuts.NOT_YET ? bytes : blocking.receive(data, offset, type, room, from, tag, status, true);
    }

    @Override
    public long sendReceive(
            MemorySegment send,
            long sendOffset,
            long sendCount,
            Datatype sendType,
            int to,
            int sendTag,
            MemorySegment receive,
            long receiveOffset,
            long receiveCount,
            Datatype receiveType,
            int from,
            int receiveTag,
            @Nullable Status status) {
        long bytes = checkSend(send, sendOffset, sendCount, sendType, to, sendTag);
        long room = checkReceive(receive, receiveOffset, receiveCount, receiveType, from, receiveTag);
        Payload.checkUsable(receive, room, true);
        if (Shortcuts.send(this, send, sendOffset, sendType, bytes, to, sendTag)) {
            long got =
                    Shortcuts.receive(this, receive, receiveOffset, receiveType, room, from, receiveTag, status, true);
            return got != Shortcuts.NOT_YET
                    ? got
                    : blocking.receive(receive, receiveOffset, receiveType, room, from, receiveTag, status, false);
        }
        SendOperation sending = blocking.startSend(send, sendOffset, sendType, bytes, to, sendTag);
        if (sending.hasEnded()) {
            sending.conclude();
        }
        try {
            return blocking.receive(receive, receiveOffset, receiveType, room, from, receiveTag, status, false);
        } catch (GatunException e) {
            if (from == ANY_SOURCE && e.kind() == Kind.PEER) {
                // The death may have ended the receive that was to take the message, in a like call.
                engine.runOwned(() -> sending.withdraw(e));
            }
            throw e;
        } finally {
            blocking.finish(sending);
        }
    }

    @Override
    public Request startSend(
            MemorySegment data, long offset, long count, Datatype type, int to, int tag, SendMode mode) {
        long bytes = checkSend(data, offset, count, type, to, tag);
        if (mode == SendMode.STANDARD && Shortcuts.send(this, data, offset, type, bytes, to, tag)) {
            return Finished.NO_MESSAGE;
        }
        SendOperation send = new SendOperation(this);
        send.start(data, offset, type, bytes, to, tag, mode, false);
        return send;
    }

    @Override
    public Request startReceive(MemorySegment data, long offset, long count, Datatype type, int from, int tag) {
        long room = checkReceive(data, offset, count, type, from, tag);
        long bytes = tag == ANY_TAG
                ? Shortcuts.NOT_YET
                : Shortcuts.receive(this, data, offset, type, room, from, tag, null, false);
        if (bytes != Shortcuts.NOT_YET) {
            return new Finished(from, tag, bytes);
        }
        ReceiveOperation receive = new ReceiveOperation(this);
        receive.start(data, offset, type, room, from, tag, false);
        return receive;
    }

    @Override
    public Sender newSender() {
        return new SendOperation(this);
    }

    @Override
    public Receiver newReceiver() {
        return new ReceiveOperation(this);
    }

    @Override
    public Status probe(int from, int tag) {
        return new Probe(this, from, tag, false).awaitMessage().status();
    }

    @Override
    public @Nullable Status tryProbe(int from, int tag) {
        Message message = new Probe(this, from, tag, false).tryMessage();
        return message == null ? null : message.status();
    }

    @Override
    public Message take(int from, int tag) {
        return new Probe(this, from, tag, true).awaitMessage();
    }

    @Override
    public @Nullable Message tryTake(int from, int tag) {
        return new Probe(this, from, tag, true).tryMessage();
    }

    @Override
    public void onArrival(Runnable listener) {
        engine.runOwned(() -> context.listener = new WeakReference<>(listener));
    }

    @Override
    public Task newTask(Steps steps) {
        return new TaskOperation(this, steps);
    }

    @Override
    public void awaitUntil(BooleanSupplier condition) {
        engine.waiter.awaitUntil(condition);
    }

    @Override
    public NodeRegion newRegion(long bytes) {
        return new Region(this, bytes);
    }

    @Override
    public Exposure expose(MemorySegment memory) {
        return ExposedMemory.open(this, memory, false);
    }

    @Override
    public void checkExposable(MemorySegment memory) {
        ExposedMemory.check(this, memory);
    }

    @Override
    public Exposure exposeDynamic() {
        return ExposedMemory.open(this, MemorySegment.NULL, true);
    }

    @Override
    public Lender newLender() {
        return new Lending(engine.callOwned(this::loans));
    }

    @Override
    public Borrower newBorrower() {
        return new Borrowing(engine.callOwned(this::loans));
    }

    private Loans loans() {
        if (loans == null || closed) {
            throwIfRefused();
            loans = new Loans(
                    open(engine, ContextIds.loanNotices(context.id), local, remote)
                            .dependOn(this),
                    open(engine, ContextIds.loanCopies(context.id), local, remote)
                            .dependOn(this));
        }
        return loans;
    }

    @Override
    public EngineChannel duplicate() {
        long id = ContextIds.duplicate(context.id, duplicates.getAndIncrement());
        return open(engine, id, local, remote);
    }

    @Override
    public long deriveContext(long key) {
        return ContextIds.derived(context.id, key);
    }

    @Override
    public long newContext() {
        return engine.newContext();
    }

    @Override
    public Channel open(long id, Group group, Group remoteGroup) {
        Members members = membersOf(group, local);
        return open(engine, id, members, membersOf(remoteGroup, members));
    }

    private Members membersOf(Group group, Members likely) {
        return group.equals(likely.group) ? likely : new Members(engine, group);
    }

    @Override
    public void revoke(Kind kind, String reason) {
        engine.runOwned(() -> Revocation.begin(engine, context, kind, reason));
    }

    @Override
    public Group failed() {
        return Recovery.failed(this);
    }

    @Override
    public Group acknowledgeFailures() {
        return Recovery.acknowledge(this);
    }

    @Override
    public Verdict agree(long flags) {
        return Recovery.agree(this, flags);
    }

    @Override
    public Channel shrink() {
        return Recovery.shrink(this);
    }

    @Override
    public void close() {
        engine.runOwned(() -> {
            closed = true;
            if (loans != null) {
                loans.close();
            }
        });
        retirement.clean();
    }

    @Override
    public int rank() {
        return local.ownRank;
    }

    @Override
    public int size() {
        return local.size();
    }

    @Override
    public Group group() {
        return local.group;
    }

    @Override
    public Group remoteGroup() {
        return remote.group;
    }

    @Override
    public ProcessId self() {
        return engine.self();
    }

    @Override
    public Settings settings() {
        return engine.settings();
    }

    @Override
    public int nodeOf(int rank) {
        checkRank(rank);
        return local.nodeOf(rank);
    }

    @Override
    public boolean isCrowded() {
        return engine.isCrowded();
    }

    @Override
    public Arena newArena() {
        return engine.heap.newArena();
    }

    @Override
    public MemorySegment allocate(long bytes) {
        return engine.heap.allocate(bytes);
    }
}
