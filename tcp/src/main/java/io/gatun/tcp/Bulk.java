package io.gatun.tcp;

import io.gatun.core.transport.Completion;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The memory of the one bulk transfer in a direction, and who waits for its end. */
final class Bulk {
    /** Null if there is no transfer, if its data is unwanted, or if its memory has gone. */
    @Nullable
    MemorySegment data;

    private @Nullable Completion completion;

    void start(MemorySegment memory, Completion waiting) {
        data = memory;
        completion = waiting;
    }

    boolean isAwaited() {
        return completion != null;
    }

    void complete(@Nullable String failure) {
        Completion waiting = take();
        if (waiting != null) {
            waiting.transferred(failure);
        }
    }

    void abandon(String reason) {
        Completion waiting = take();
        if (waiting != null) {
            waiting.linkEnded(reason);
        }
    }

    /** Before the completion runs, since that may start the next transfer. */
    private @Nullable Completion take() {
        Completion waiting = completion;
        completion = null;
        data = null;
        return waiting;
    }
}
