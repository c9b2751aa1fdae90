package io.gatun.core.engine.onesided;

import io.gatun.core.GatunException;
import io.gatun.core.engine.progress.Operation;
import io.gatun.core.engine.progress.Progress;
import io.gatun.core.engine.util.Chain;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A wait until a {@link Target}'s accesses up to some number have let go of their buffers. Reusable. */
final class Flush extends Operation {
    long sequence;

    /** The next one that the same caller waits for. */
    @Nullable
    Flush another;

    private final Chain.Node<Flush> waiting = new Chain.Node<>(this);
    private @Nullable Target target;
    private @Nullable MemorySegment word;

    Flush(Progress progress) {
        super(progress);
    }

    /** Room for the result of an operation on one word. */
    MemorySegment word() {
        if (word == null) {
            word = Arena.ofAuto().allocate(Long.BYTES, Long.BYTES);
        }
        return word;
    }

    /** Owner only. */
    Flush start(Target of, long upTo) {
        assert progress.isOwner();
        target = of;
        sequence = upTo;
        activate();
        beginOwned();
        return this;
    }

    @Override
    public void begin() {
        if (target != null) {
            target.flushes.add(waiting);
            target.settleFlushes();
        }
    }

    void settle(@Nullable GatunException outcome) {
        if (outcome != null) {
            noteFailure(outcome);
        }
        end();
    }

    @Override
    public void abandon(GatunException reason) {
        fail(reason);
    }

    @Override
    public void release() {
        waiting.remove();
    }

    @Override
    public String toString() {
        return "access to " + (target == null ? "no rank" : target.peer);
    }
}
