package io.gatun.core.engine.onesided;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Basic;
import io.gatun.core.data.Datatype;
import io.gatun.core.engine.util.Chain;
import io.gatun.core.engine.wire.Payload;
import io.gatun.core.reduce.Update;
import io.gatun.core.transport.AtomicCompletion;
import io.gatun.core.transport.Completion;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One put, get or atomic at its origin, from its call until its buffers are free. A get of nothing is a flush. Reused. */
final class RmaAccess implements Completion, AtomicCompletion {
    /** Operands up to this size are copied when an access has to wait, so the caller need not. */
    private static final int MOST_KEPT = 2 * Long.BYTES;

    final Chain.Node<RmaAccess> node = new Chain.Node<>(this);
    final Payload data;
    final Payload result;

    int verb;
    Update update = Update.NONE;
    Basic basic = Basic.BYTE;
    long at;
    Datatype atType = Datatype.BYTE;
    long bytes;

    /** Its number among the accesses to its target. */
    long sequence;

    long sent;
    long received;

    /** How many of its requests have yet to be answered. */
    int unanswered;

    /** Whether a link or an adapter is using its buffers. */
    boolean inTransfer;

    private final Target target;
    private final MemorySegment kept = Payload.newArray(MOST_KEPT);

    RmaAccess(Target target) {
        this.target = target;
        data = new Payload(target.messaging.heap);
        result = new Payload(target.messaging.heap);
    }

    RmaAccess aim(int verb, long at, Datatype atType, long bytes) {
        this.verb = verb;
        this.at = at;
        this.atType = atType;
        this.bytes = bytes;
        update = Update.NONE;
        basic = Objects.requireNonNullElse(atType.basic(), Basic.BYTE);
        sent = 0;
        received = 0;
        unanswered = 0;
        return this;
    }

    boolean isAtomic() {
        return verb != AccessFrames.PUT && verb != AccessFrames.GET;
    }

    boolean hasData() {
        return verb == AccessFrames.PUT || verb == AccessFrames.COMPARE || update != Update.NONE;
    }

    boolean hasResult() {
        return verb != AccessFrames.PUT && verb != AccessFrames.UPDATE;
    }

    long operand(int index) {
        return kept.getAtIndex(ValueLayout.JAVA_LONG, index);
    }

    /** Readies the buffers for any thread, and returns whether the caller must stay until they are free. */
    boolean detachFromCaller(boolean callerMayWait) {
        if (hasData() && data.bytes <= MOST_KEPT) {
            if (!data.read(0, kept, 0, data.bytes)) {
                throw Payload.closedInFlight();
            }
            data.set(kept, 0, Datatype.BYTE, data.bytes);
        } else if (hasData()) {
            data.makeAccessible(callerMayWait, true);
        }
        if (hasResult()) {
            result.makeAccessible(true, false);
        }
        return (hasData() && data.isLent()) || (hasResult() && result.isLent());
    }

    /** Lets go of the buffers, and returns false if one was closed while an adapter used it. */
    boolean release() {
        atType = Datatype.BYTE;
        boolean dataIntact = data.release();
        return result.release() && dataIntact;
    }

    @Override
    public void transferred(@Nullable String failure) {
        if (failure != null) {
            boolean intact = data.data.scope().isAlive() && result.data.scope().isAlive();
            Kind kind = target.hasAdapter() ? Kind.PEER : Kind.BUFFER; // A stream fails only by a buffer.
            target.noteFailure(intact ? new GatunException(kind, failure) : Payload.closedInFlight());
        }
        inTransfer = false;
        target.advanceLater();
    }

    @Override
    public void linkEnded(String reason) {
        target.noteFailure(target.messaging.failures.describe(target.peer, reason));
        transferred(reason);
    }

    @Override
    public void fetched(long previous, @Nullable String failure) {
        kept.set(ValueLayout.JAVA_LONG, 0, previous);
        if (failure == null && hasResult() && !result.write(0, kept, 0, Long.BYTES)) {
            target.noteFailure(Payload.closedInFlight());
        }
        transferred(failure);
    }
}
