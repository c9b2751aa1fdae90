package io.gatun.core.engine;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Says which thread owns the engine. Reentrant. Nobody blocks while owning it, so waiting for it only yields. */
final class EngineLock {
    private static final long NOBODY = 0;
    private static final VarHandle OWNER = Fields.find(MethodHandles.lookup(), "owner", long.class);

    @SuppressWarnings("UnusedVariable") // Used through OWNER.
    private long owner;

    private int depth;

    boolean tryEnter() {
        long me = Thread.currentThread().threadId();
        long current = (long) OWNER.getOpaque(this);
        if (current == NOBODY) {
            return OWNER.compareAndSet(this, NOBODY, me);
        }
        if (current == me) {
            depth++;
            return true;
        }
        return false;
    }

    void enter() {
        while (!tryEnter()) {
            Thread.yield();
        }
    }

    void exit() {
        if (depth == 0) {
            OWNER.setRelease(this, NOBODY);
        } else {
            depth--;
        }
    }

    /** Whether the calling thread is the owner. */
    boolean isHeld() {
        return (long) OWNER.getOpaque(this) == Thread.currentThread().threadId();
    }

    /** Whether the owner entered from inside the engine, as steps do. Owner only. */
    boolean isNested() {
        return depth != 0;
    }
}
