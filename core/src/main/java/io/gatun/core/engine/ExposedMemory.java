package io.gatun.core.engine;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.gatun.core.Channel;
import io.gatun.core.Exposure;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Request;
import io.gatun.core.data.Basic;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.core.reduce.Update;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongPredicate;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Checks the arguments of one-sided calls, hands the accesses to their {@link Target}s, and does the waiting. */
final class ExposedMemory implements Exposure {
    /** With so many accesses to one rank unfinished, the caller waits for half of them. */
    private static final long MOST_UNFINISHED = 128;

    private static final long POLL_WITHOUT_PAUSE_NANOS = 200_000;
    private static final long LONGEST_PAUSE_NANOS = 4_000_000;

    final Engine engine;
    final EngineChannel channel;
    final long id;
    final int rank;
    final Space space;
    final Updater updater;

    private final Meeting meeting;
    private final Int2ObjectHashMap<Target> byRank = new Int2ObjectHashMap<>();
    private final List<Target> targets = new ArrayList<>();
    private final ArrayDeque<Flush> spareFlushes = new ArrayDeque<>(1);
    private final AtomicReference<@Nullable SignalWait> spareWait = new AtomicReference<>();
    private final MemorySegment operands = Arena.ofAuto().allocate(2 * Long.BYTES, Long.BYTES);
    private @Nullable Target recent;
    private int recentRank;
    private boolean closed;

    /** Owner only. */
    private ExposedMemory(EngineChannel parent, MemorySegment memory, boolean dynamic) {
        engine = parent.engine;
        rank = parent.rank();
        if (!parent.local.equals(parent.remote)) {
            throw new GatunException(Kind.GROUP, "memory cannot be exposed between two groups; merge them first");
        }
        parent.throwIfRefused();
        space = new Space(engine, memory, dynamic, rank);
        channel = parent.duplicate().dependOn(parent);
        id = channel.context.id;
        updater = engine.exposures.updater();
        meeting = new Meeting(channel);
    }

    static Exposure open(EngineChannel parent, MemorySegment memory, boolean dynamic) {
        parent.engine.waiter.refuseInsideSteps();
        ExposedMemory exposure;
        parent.engine.enter();
        try {
            exposure = new ExposedMemory(parent, memory, dynamic);
            parent.engine.exposures.add(exposure);
        } finally {
            parent.engine.exit();
        }
        try {
            exposure.meeting.attend();
        } catch (GatunException e) {
            exposure.close();
            throw e;
        }
        return exposure;
    }

    /** Owner only. */
    List<Target> targets() {
        return targets;
    }

    /** Owner only. */
    @Nullable
    Target targetOf(Peer peer) {
        return recent != null && recent.peer.index == peer.index ? recent : byRank.get(channel.local.rankOf(peer));
    }

    /** Owner only. */
    void checkOpen() {
        if (closed) {
            throw new GatunException(Kind.STATE, "the exposed memory is closed");
        }
        channel.throwIfRefused();
    }

    /** Owner only. */
    private Target target(int of) {
        Target target = recent;
        if (target == null || recentRank != of) {
            channel.checkRank(of);
            target = byRank.get(of);
            if (target == null) {
                target = new Target(this, channel.local.peer(of));
                target.peer.watch();
                byRank.put(of, target);
                targets.add(target);
            }
            recent = target;
            recentRank = of;
        }
        return target;
    }

    /** Owner only. */
    private Target openTarget(int of) {
        checkOpen();
        Target target = target(of);
        target.checkOpen();
        return target;
    }

    @Override
    public void put(MemorySegment data, long offset, long count, Datatype type, int to, long at, Datatype atType) {
        long bytes = type.checkFits(data, offset, count);
        if (!copyNow(true, data, offset, type, to, at, atType, bytes)) {
            access(AccessFrames.PUT, Update.NONE, data, offset, type, data, offset, type, to, at, atType, bytes);
        }
    }

    @Override
    public void get(MemorySegment result, long offset, long count, Datatype type, int from, long at, Datatype atType) {
        long bytes = type.checkFits(result, offset, count);
        if (!copyNow(false, result, offset, type, from, at, atType, bytes)) {
            access(AccessFrames.GET, Update.NONE, result, offset, type, result, offset, type, from, at, atType, bytes);
        }
    }

    /** Copies with no access object, if nothing stands in the way. The slow path explains any problem. */
    private boolean copyNow(
            boolean put,
            MemorySegment buffer,
            long offset,
            Datatype type,
            int of,
            long at,
            Datatype atType,
            long bytes) {
        if (of < 0 || !atType.isContiguous() || !engine.tryEnter()) {
            return false;
        }
        try {
            Description direct = openTarget(of).direct();
            if (direct == null || at < 0 || bytes > direct.size() - at) {
                return false;
            }
            MemorySegment memory = Objects.requireNonNull(direct.memory());
            if (put) {
                type.pack(buffer, offset, 0, memory, direct.base() + at, bytes);
            } else {
                type.unpack(buffer, offset, 0, memory, direct.base() + at, bytes);
            }
            return true;
        } catch (IllegalStateException | IllegalArgumentException | WrongThreadException unusable) {
            return false;
        } finally {
            engine.exit();
        }
    }

    @Override
    public void accumulate(
            MemorySegment data,
            long offset,
            long count,
            Datatype type,
            int to,
            long at,
            Datatype atType,
            Update update) {
        long bytes = type.checkFits(data, offset, count);
        checkValues(type, atType, update);
        access(
                AccessFrames.UPDATE,
                update,
                data,
                offset,
                type,
                data,
                offset,
                type,
                to,
                at,
                atType,
                update == Update.NONE ? 0 : bytes);
    }

    @Override
    public void getAccumulate(
            MemorySegment result,
            long resultOffset,
            long count,
            Datatype resultType,
            MemorySegment data,
            long offset,
            Datatype type,
            int of,
            long at,
            Datatype atType,
            Update update) {
        long bytes = resultType.checkFits(result, resultOffset, count);
        checkValues(resultType, atType, update);
        if (update != Update.NONE && bytes > 0) {
            checkValues(type, atType, Update.NONE);
            type.checkFits(
                    data,
                    offset,
                    type.size() == resultType.size() ? count : Math.ceilDiv(bytes, checkHolds(type, bytes)));
        }
        access(AccessFrames.FETCH, update, data, offset, type, result, resultOffset, resultType, of, at, atType, bytes);
    }

    private static void checkValues(Datatype type, Datatype atType, Update update) {
        if (atType.basic() == null || type.basic() != atType.basic()) {
            throw new GatunException(
                    Kind.TYPE, "an atomic access needs one kind of value at both ends, not " + type + " and " + atType);
        }
        Op op = update.op();
        if (op != null) {
            op.unit(atType);
        }
    }

    private static long checkHolds(Datatype type, long bytes) {
        if (type.size() == 0) {
            throw new GatunException(Kind.TYPE, "the empty datatype " + type + " cannot hold " + bytes + " bytes");
        }
        return type.size();
    }

    private void access(
            int verb,
            Update update,
            MemorySegment data,
            long offset,
            Datatype type,
            MemorySegment result,
            long resultOffset,
            Datatype resultType,
            int of,
            long at,
            Datatype atType,
            long bytes) {
        if (of == Channel.NO_RANK) {
            return;
        }
        Flush wait;
        engine.enter();
        try {
            Target target = openTarget(of);
            if (bytes == 0) {
                return;
            }
            checkHolds(atType, bytes);
            Access access = target.next().aim(verb, at, atType, bytes);
            access.update = update;
            if (access.hasData()) {
                Payload.checkUsable(data, bytes, false);
                access.data.set(data, offset, type, bytes);
            }
            if (access.hasResult()) {
                checkResult(result, bytes);
                access.result.set(result, resultOffset, resultType, bytes);
            }
            wait = submit(target, access, null);
        } finally {
            engine.exit();
        }
        awaitAndRecycle(wait);
    }

    private void checkResult(MemorySegment result, long bytes) {
        Payload.checkUsable(result, bytes, true);
        if (engine.lock.isNested() && Payload.isConfined(result)) {
            throw new GatunException(Kind.BUFFER, "inside steps, a result cannot go to memory confined to one thread");
        }
    }

    /** Returns what the caller has to wait for, if anything. With {@code wait} given, that is the access. Owner only. */
    private @Nullable Flush submit(Target target, Access access, @Nullable Flush wait) {
        if (target.tryNow(access)) {
            access.release();
            return wait;
        }
        boolean mayWait = !engine.lock.isNested();
        // Waiting for the description lets even the first call throw if it is out of range.
        boolean stays = access.detachFromCaller(mayWait) || target.description == null || wait != null;
        target.enqueue();
        long upTo = stays ? target.started : target.started - MOST_UNFINISHED / 2;
        if (wait == null && (!mayWait || (!stays && target.started - target.finished() < MOST_UNFINISHED))) {
            return null;
        }
        return (wait != null ? wait : newFlush()).start(target, upTo);
    }

    /** Owner only. */
    private Flush newFlush() {
        return spareFlushes.isEmpty() ? new Flush(engine) : spareFlushes.pop();
    }

    /** Returns the flush's word. */
    private long awaitAndRecycle(@Nullable Flush flush) {
        if (flush == null) {
            return 0;
        }
        if (!flush.hasEnded()) {
            engine.waiter.await(flush, false);
        }
        flush.conclude();
        long word = flush.word().get(JAVA_LONG_UNALIGNED, 0);
        engine.enter();
        spareFlushes.push(flush);
        engine.exit();
        return word;
    }

    @Override
    public long getAndUpdate(int of, long at, Update update, long operand) {
        checkValues(Datatype.LONG, Datatype.LONG, update);
        return accessWord(AccessFrames.FETCH, update, of, at, Datatype.LONG, operand, 0);
    }

    @Override
    public long compareSwap(int of, long at, Datatype atType, long expected, long value) {
        Basic basic = atType.basic();
        if (basic == null || atType.size() != basic.size() || basic.size() > Long.BYTES) {
            throw new GatunException(Kind.TYPE, "compare-and-swap takes one value of up to 8 bytes, not " + atType);
        }
        return accessWord(AccessFrames.COMPARE, Update.NONE, of, at, atType, value, expected);
    }

    @Override
    public void signal(int to, long at, long addend) {
        accessWord(AccessFrames.UPDATE, Update.SUM, to, at, Datatype.LONG, addend, 0);
    }

    private long accessWord(int verb, Update update, int of, long at, Datatype atType, long first, long second) {
        if (of == Channel.NO_RANK) {
            return 0;
        }
        if (verb != AccessFrames.UPDATE) {
            engine.waiter.refuseInsideSteps();
        }
        Flush wait = null;
        engine.enter();
        try {
            Target target = openTarget(of);
            long width = atType.size();
            Access access = target.next().aim(verb, at, atType, width);
            access.update = update;
            operands.set(JAVA_LONG_UNALIGNED, 0, first);
            operands.set(JAVA_LONG_UNALIGNED, width, second);
            access.data.set(operands, 0, Datatype.BYTE, verb == AccessFrames.COMPARE ? 2 * width : width);
            if (access.hasResult()) {
                wait = newFlush();
                wait.word().set(JAVA_LONG_UNALIGNED, 0, 0);
                access.result.set(wait.word(), 0, Datatype.BYTE, width);
            }
            wait = submit(target, access, wait);
        } finally {
            engine.exit();
        }
        return awaitAndRecycle(wait);
    }

    @Override
    public boolean reached(int from, long at, long value) {
        engine.enter();
        try {
            return SignalWait.reached(this, from, at, value);
        } finally {
            engine.exit();
        }
    }

    @Override
    public void awaitSignal(int from, long at, long value) {
        if (!reached(from, at, value)) {
            SignalWait spare = spareWait.getAndSet(null);
            SignalWait wait = spare != null ? spare : new SignalWait(this);
            wait.await(from, at, value);
            spareWait.setRelease(wait);
        }
    }

    @Override
    public long awaitValue(int of, long at, LongPredicate condition) {
        long value = getAndUpdate(of, at, Update.NONE, 0);
        if (condition.test(value)) {
            return value;
        }
        Operation progress = new Condition(engine, () -> false);
        long start = engine.nanoTime();
        boolean interrupted = false;
        try {
            do {
                progress.test();
                long waited = engine.nanoTime() - start;
                if (waited > POLL_WITHOUT_PAUSE_NANOS) {
                    interrupted |= Thread.interrupted();
                    LockSupport.parkNanos(Math.min(waited / 16, LONGEST_PAUSE_NANOS));
                }
                value = getAndUpdate(of, at, Update.NONE, 0);
            } while (!condition.test(value));
            return value;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns null if there is nothing to wait for. */
    private @Nullable Flush beginFlush(int of, boolean remote) {
        if (of == Channel.NO_RANK) {
            return null;
        }
        engine.enter();
        try {
            if (closed) {
                checkOpen();
            }
            return beginFlush(target(of), remote);
        } finally {
            engine.exit();
        }
    }

    /** Owner only. */
    private @Nullable Flush beginFlush(Target target, boolean remote) {
        if (target.isQuiet()) {
            return null;
        }
        if (remote) {
            target.enqueueFlush();
        }
        return newFlush().start(target, target.started);
    }

    @Override
    public void flush(int of) {
        awaitAndRecycle(beginFlush(of, true));
        VarHandle.fullFence();
    }

    @Override
    public void flushLocal(int of) {
        awaitAndRecycle(beginFlush(of, false));
    }

    @Override
    public Request startFlush(int of) {
        VarHandle.fullFence();
        return Objects.requireNonNullElse(beginFlush(of, true), Finished.NO_MESSAGE);
    }

    @Override
    public Request startFlushLocal(int of) {
        return Objects.requireNonNullElse(beginFlush(of, false), Finished.NO_MESSAGE);
    }

    @Override
    public void flushAll() {
        flushEach(true);
        VarHandle.fullFence();
    }

    @Override
    public void flushLocalAll() {
        flushEach(false);
    }

    /** Waits for every target, even if some fail, and then throws the first failure. */
    private void flushEach(boolean remote) {
        Flush pending = null;
        engine.enter();
        try {
            for (int i = 0; i < targets.size(); i++) {
                Flush flush = beginFlush(targets.get(i), remote);
                if (flush != null) {
                    flush.another = pending;
                    pending = flush;
                }
            }
        } finally {
            engine.exit();
        }
        GatunException first = null;
        while (pending != null) {
            Flush flush = pending;
            pending = flush.another;
            try {
                awaitAndRecycle(flush);
            } catch (GatunException e) {
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    @Override
    public void fence() {
        try {
            flushAll();
        } finally {
            meeting.attend();
        }
    }

    @Override
    public MemorySegment memory() {
        return space.memory;
    }

    private Target describedTarget(int of) {
        Flush wait = null;
        Target target;
        engine.enter();
        try {
            target = openTarget(of);
            if (target.description == null) {
                target.enqueueFlush();
                wait = newFlush().start(target, target.started);
            }
        } finally {
            engine.exit();
        }
        awaitAndRecycle(wait);
        return target;
    }

    @Override
    public long byteSize(int of) {
        return engine.callOwned(describedTarget(of)::size);
    }

    @Override
    public @Nullable MemorySegment memoryOf(int of) {
        return engine.callOwned(describedTarget(of)::view);
    }

    @Override
    public long attach(MemorySegment memory) {
        return engine.callOwned(() -> {
            checkOpen();
            return space.attach(memory);
        });
    }

    @Override
    public void detach(long at) {
        engine.runOwned(() -> space.detach(at));
    }

    @Override
    public void close() {
        engine.waiter.refuseInsideSteps();
        boolean first = engine.callOwned(() -> {
            boolean wasOpen = !closed;
            closed = true;
            return wasOpen;
        });
        if (first) {
            try {
                flushAll();
            } finally {
                withdraw();
            }
        }
    }

    private void withdraw() {
        engine.runOwned(() -> {
            for (Target target : targets) {
                target.end(new GatunException(Kind.STATE, "the exposed memory is closed"));
                target.advanceNow();
            }
            space.close();
            engine.exposures.forgetIfUnused(this);
        });
        // An origin that has not yet flushed must learn that its writes arrived, before this rank may leave.
        Operation told = new Condition(engine, space::isWithdrawn);
        engine.waiter.await(told, false);
        channel.close();
    }
}
