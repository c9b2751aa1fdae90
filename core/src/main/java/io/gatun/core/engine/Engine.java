package io.gatun.core.engine;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import io.gatun.core.Settings;
import io.gatun.core.bootstrap.Suspicions;
import io.gatun.core.memory.SharedHeap;
import io.gatun.core.trace.Recorder;
import io.gatun.core.transport.Link;
import io.gatun.core.transport.LinkListener;
import io.gatun.core.transport.Transport;
import io.gatun.core.transport.TransportHost;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.NanoClock;
import org.jctools.queues.atomic.MpscLinkedAtomicQueue;
import org.jspecify.annotations.Nullable;

/**
 * One rank's messaging state, and the loop that moves it on. One thread at a time owns it; the others hand their
 * operations over. Nothing blocks while it owns the engine, so a test can step many engines on one thread.
 */
public final class Engine implements TransportHost, Suspicions, AutoCloseable {
    final EngineLock lock = new EngineLock();
    final SharedHeap heap = new SharedHeap();
    final Peers peers;
    final Casualties casualties = new Casualties(this);
    final Contexts contexts = new Contexts();
    final UnexpectedStore unexpected;
    final ClaimWords claimWords = new ClaimWords(heap);
    final Exposures exposures = new Exposures(this);
    final Waiter waiter;
    final Inspector inspector = new Inspector(this);
    final Chain<Work> work = new Chain<>();

    /** Where events go while anything traces this rank. */
    @Nullable
    Recorder recorder;

    /** Counts the progress that takes no frame, such as a flag in a region, so that the inspector sees it. */
    long moves;

    /** The task whose steps are running, which owns whatever they start. */
    @Nullable
    TaskOperation runningTask;

    /** Null until the first agreement. */
    @Nullable
    Ballots ballots;

    /** Counts polls that found work and wake-ups, so that waiters can tell a quiet engine from a busy one. */
    int events;

    /** Counts entries by callers, so that the service thread can tell when there are none. */
    int entries;

    private final ProcessId self;
    private final int jobSize;
    private final Settings settings;
    private final NanoClock clock;
    private final Queue<Runnable> handedOver = new MpscLinkedAtomicQueue<>();
    private final AtomicLong contextsMade = new AtomicLong();
    private Transport[] transports = {};
    private @Nullable ServiceThread service;
    private boolean crowded;
    private boolean unattended;
    private boolean released;

    /** Set by other threads when the owner has something to do besides polling. */
    private volatile boolean attention;

    private volatile boolean housekeepingDue;
    private volatile boolean closed;

    /**
     * An error that struck in the middle of a change, after which the rank must fail. A handler sets it without a call, for
     * which the stack may have no room.
     */
    volatile @Nullable Throwable fault;

    /** How deep the owner is in code that may call the engine again, other than steps. */
    int callbacks;

    private @Nullable GatunException failure;

    private @Nullable Consumer<PausePoint> pauses;

    public Engine(ProcessId self, int jobSize, Settings settings, NanoClock clock) {
        this.self = self;
        this.jobSize = jobSize;
        this.settings = settings;
        this.clock = clock;
        peers = new Peers(this);
        unexpected = new UnexpectedStore(this, settings.number(Tuning.UNEXPECTED_BYTES, 0, 1L << 40));
        waiter = new Waiter(this);
    }

    /** Adds a transport, at any time, and takes over closing it. */
    public void add(Transport transport) {
        runOwned(() -> {
            transports = Arrays.copyOf(transports, transports.length + 1);
            transports[transports.length - 1] = transport;
        });
        if (service != null) {
            service.wake();
        }
    }

    /** Starts the service thread and returns the channel of the whole job. */
    public Channel start(Routes routes, Group world, boolean crowded) {
        this.crowded = crowded;
        Channel channel = openWorld(routes, world);
        ServiceThread thread = new ServiceThread(this);
        service = thread;
        thread.start();
        return channel;
    }

    /**
     * Starts with no thread and no system call, for simulation: progress comes from {@link #step()}, and a blocking call
     * turns to {@code idle} whenever it has to wait.
     */
    public Channel startStepped(Routes routes, Group world, IdleStrategy idle) {
        waiter.idleWith(idle);
        return openWorld(routes, world);
    }

    private Channel openWorld(Routes routes, Group world) {
        peers.useRoutes(routes);
        Members members = new Members(this, world);
        return EngineChannel.open(this, ContextIds.world(self.job()), members, members);
    }

    /** Does one round of everything that the engine does, and returns 0 if nothing happened. */
    public int step() {
        enter();
        try {
            return housekeep() + poll();
        } finally {
            exit();
        }
    }

    /** Lets adapters reach a segment until its arena closes. Any thread. */
    public void register(MemorySegment segment, Arena owner) {
        heap.registered().register(segment, owner);
    }

    @Override
    public void suspect(int rank) {
        runOwned(() -> {
            if (!closed && rank != self.rank()) {
                peers.get(new ProcessId(self.job(), rank)).suspect("it ended without closing its job");
            }
        });
    }

    @Override
    public void keepWatch() {
        runOwned(() -> {
            if (!closed) {
                casualties.keepWatch();
            }
        });
    }

    @Override
    public void awaitWatch() {
        waiter.awaitUntil(() -> !casualties.keepWatch().isConnecting());
    }

    /** Runs an action as the engine's owner, which is how other code may touch a transport. */
    public void runOwned(Runnable action) {
        enter();
        callbacks++;
        try {
            action.run();
        } finally {
            callbacks--;
            exit();
        }
    }

    <T extends @Nullable Object> T callOwned(Supplier<T> action) {
        enter();
        callbacks++;
        try {
            return action.get();
        } finally {
            callbacks--;
            exit();
        }
    }

    /** Becomes the owner if nobody is. What other threads handed over is started first, to keep each thread's order. */
    boolean tryEnter() {
        entries++;
        if (!lock.tryEnter()) {
            return false;
        }
        assert passes(PausePoint.ENTERED);
        if (attention || fault != null) {
            attendOnEntry();
        }
        return true;
    }

    void enter() {
        while (!tryEnter()) {
            Courtesy.yieldToOwner();
        }
    }

    /** Whether the owner is about to sleep again, being the service thread or a parked waiter. Owner only. */
    boolean isUnattended() {
        return unattended;
    }

    /** As {@link #tryEnter()}, without counting as a caller or polling. Pair it with {@link #exitUnattended()}. */
    boolean tryEnterUnattended() {
        if (!lock.tryEnter()) {
            return false;
        }
        unattended = true;
        assert passes(PausePoint.ENTERED);
        try {
            if (attention) {
                runHandedOver();
            }
        } catch (RuntimeException | Error e) {
            exitUnattended();
            throw e;
        }
        return true;
    }

    @Override
    public boolean isOwner() {
        return lock.isHeld();
    }

    /** For tests of interleavings. Any thread. */
    void pauseWith(Consumer<PausePoint> schedule) {
        pauses = schedule;
    }

    /** Call it in an assertion, where it costs nothing unless those are on. */
    boolean passes(PausePoint point) {
        Consumer<PausePoint> schedule = pauses;
        if (schedule != null) {
            schedule.accept(point);
        }
        return true;
    }

    void exitUnattended() {
        unattended = false;
        lock.exit();
    }

    void exit() {
        lock.exit();
    }

    private void attendOnEntry() {
        try {
            if (!lock.isNested()) {
                poll();
            }
        } catch (RuntimeException | Error e) {
            lock.exit();
            throw e;
        }
    }

    private int attend() {
        attention = false;
        int done = runHandedOver();
        if (housekeepingDue || fault != null) {
            done += housekeep();
            if (service != null) {
                service.noteDisarmed();
            }
        }
        return done;
    }

    private int runHandedOver() {
        int done = 0;
        callbacks++;
        try {
            for (Runnable action = handedOver.poll(); action != null; action = handedOver.poll()) {
                done++;
                action.run();
            }
        } catch (RuntimeException | Error e) {
            fault = done > 0 ? e : fault;
            attention = true;
            throw e;
        } finally {
            callbacks--;
        }
        return done;
    }

    /** Has the engine's next owner run an action. Any thread. */
    void handOver(Runnable action) {
        handedOver.add(action);
        assert passes(PausePoint.HANDED_OVER);
        attention = true;
        pollSoon();
    }

    /** Any thread. */
    void requestHousekeeping() {
        housekeepingDue = true;
        attention = true;
    }

    boolean isIdle() {
        return work.isEmpty();
    }

    /** The hot loop's body. Returns 0 if nothing happened. */
    int poll() {
        int done = attention || fault != null ? attend() : 0;
        for (Transport transport : transports) {
            done += transport.poll();
        }
        if (!work.isEmpty()) {
            done += doWork();
        }
        if (done != 0) {
            noteEvent();
        }
        return done;
    }

    void noteEvent() {
        events++;
        waiter.wakeDrivers();
    }

    /** Has {@link #poll()} call the work until it unschedules itself. */
    void schedule(Chain.Node<Work> node) {
        work.add(node);
    }

    private int doWork() {
        int done = 0;
        Chain.Node<Work> node = work.head();
        while (node != null && node.chain() != null) {
            Chain.Node<Work> next = node.next();
            try {
                done += node.item.work();
            } catch (StackOverflowError | OutOfMemoryError e) {
                fault = e;
                throw e;
            }
            node = next;
        }
        return done;
    }

    /** The cold duties: connections, failures, and messages that nobody has asked for. */
    int housekeep() {
        housekeepingDue = false;
        int done = 0;
        try {
            for (Transport transport : transports) {
                done += transport.service();
            }
        } catch (RuntimeException e) {
            fault = e;
        }
        if (unexpected.hasMoreToAbsorb() || contexts.hasIdle()) {
            try {
                done += unexpected.absorb();
                contexts.retireIdle();
            } catch (RuntimeException | Error e) {
                fault = e;
            }
        }
        Throwable cause = fault;
        if (cause != null) {
            fail(cause);
            fault = null;
            done++;
        }
        if (done != 0) {
            noteEvent();
        }
        return done;
    }

    /** Fails every call and cuts every link, so that peers see this rank as dead. */
    private void fail(Throwable cause) {
        boolean shortage = cause instanceof VirtualMachineError
                || (cause instanceof GatunException known && known.kind() == Kind.RESOURCE);
        GatunException reason = failure != null
                ? failure
                : new GatunException(
                        shortage ? Kind.RESOURCE : Kind.STATE, self + " cannot go on after " + cause, cause);
        failure = reason;
        failAll(reason);
        peers.severAll(String.valueOf(reason.getMessage()));
    }

    /** Why this rank itself has failed, which no peer must be blamed for. */
    @Nullable
    GatunException failure() {
        return failure;
    }

    /**
     * Whether this thread is inside the engine, as steps and listeners are. A stack overflow can keep a call from letting
     * go, so a thread that holds the lock for no such reason lets go now. Only for calls that the engine never makes itself.
     */
    boolean isReentered() {
        if (!lock.isHeld()) {
            return false;
        }
        if (runningTask != null || callbacks != 0) {
            return true;
        }
        unattended = false;
        lock.releaseAll();
        return false;
    }

    Ballots ballots() {
        if (ballots == null) {
            ballots = new Ballots(this);
        }
        return ballots;
    }

    /** Fails everything that waits for a match or a verdict, now and later. */
    void failAll(GatunException reason) {
        contexts.failAll(reason);
        if (ballots != null) {
            ballots.failAll(reason);
        }
    }

    Transport[] transports() {
        return transports;
    }

    /** Has the service thread watch the transports, because a caller goes to sleep. */
    void requestWatch() {
        if (service != null) {
            service.wake();
        }
    }

    long newContext() {
        return ContextIds.invented(self, contextsMade.incrementAndGet());
    }

    public boolean isCrowded() {
        return crowded;
    }

    /** Any thread. It is a hint, which waiters may see late. */
    public void setCrowded(boolean crowded) {
        this.crowded = crowded;
    }

    /** Whether {@link #close()} has begun. */
    boolean isClosed() {
        return closed;
    }

    /** Whether its own library memory may be gone. Owner only. */
    boolean isReleased() {
        return released;
    }

    GatunException closedError() {
        return new GatunException(Kind.STATE, self + " has closed its job");
    }

    @Override
    public ProcessId self() {
        return self;
    }

    @Override
    public Settings settings() {
        return settings;
    }

    @Override
    public int jobSize() {
        return jobSize;
    }

    @Override
    public long nanoTime() {
        return clock.nanoTime();
    }

    @Override
    public void pollSoon() {
        if (service != null) {
            service.hurry();
        }
    }

    @Override
    public LinkListener connected(ProcessId peer, Link link) {
        return peers.get(peer).connected(link);
    }

    @Override
    public void unreachable(Transport transport, ProcessId peer, String reason) {
        peers.get(peer).unreachable(transport, reason, false);
    }

    @Override
    public void refused(Transport transport, ProcessId peer, String reason) {
        peers.get(peer).unreachable(transport, reason, true);
    }

    /**
     * Fails what still waits for a match, lets what is in flight arrive, and frees everything but library memory that is
     * still in use. Ignores interrupts.
     */
    @Override
    public void close() {
        if (beginClosing()) {
            try {

                Condition drained = new Condition(this, this::isDrained);
                waiter.await(drained, false);
                drained.conclude();
            } finally {
                release();
            }
        }
    }

    /** Closes at once, even if {@link #close()} is waiting, and drops what is in flight. Peers see this rank as dead. */
    public void abort() {
        beginClosing();
        release();
    }

    private boolean beginClosing() {
        waiter.refuseInsideSteps();
        enter();
        try {
            boolean first = !closed;
            closed = true;
            failAll(closedError());
            return first;
        } finally {
            exit();
        }
    }

    private boolean isDrained() {
        peers.leave();
        boolean drained = peers.areDrained() && !casualties.isReviewDue();
        for (Transport transport : transports) {
            drained &= transport.isFlushed();
        }
        return drained;
    }

    private synchronized void release() {
        if (released) {
            return;
        }
        released = true;
        if (service != null) {
            service.stop();
        }
        runOwned(() -> {
            List<AutoCloseable> resources = new ArrayList<>(List.of(transports));
            transports = new Transport[0];
            resources.addFirst(exposures);
            resources.addAll(List.of(peers, contexts, claimWords, heap));
            CloseHelper.closeAll(resources);
        });
    }
}
