package io.gatun.core.engine;

import io.gatun.bindings.linux.Scheduler;
import io.gatun.core.support.LibraryThread;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Says which thread owns the engine. Reentrant. Nobody blocks while owning it, so waiting for it only yields.
 *
 * <p>An atomic update waits for every earlier store, which after a send means a cache line from another core. So a
 * thread that has long been the only caller becomes the favourite, and enters with a plain store and a plain load. Any
 * other thread first takes that favour away: it stores, has the kernel run a fence on every thread of the process, and
 * loads.
 */
final class EngineLock {
    private static final long NOBODY = 0;
    private static final int ENTRIES_FOR_FAVOUR = 256;
    private static final VarHandle OWNER = Fields.find(MethodHandles.lookup(), "owner", long.class);
    private static final Favour NO_FAVOUR = new Favour(null);

    /** One object for each favourite, because a former favourite may still write its depth. */
    private static final class Favour {
        static final VarHandle DEPTH = Fields.find(MethodHandles.lookup(), "depth", int.class);

        final @Nullable Thread thread;
        int depth;
        volatile boolean revoked;

        Favour(@Nullable Thread thread) {
            this.thread = thread;
        }

        @SuppressWarnings("ReferenceEquality") // Threads have no value.
        boolean isCallers() {
            return thread == Thread.currentThread();
        }
    }

    final Thread firstCaller = Thread.currentThread();

    /** Whether another thread of the program's has ever tried to enter. */
    volatile boolean hasSecondCaller;

    private Favour favour = NO_FAVOUR;
    private volatile boolean favourAllowed;
    private boolean fenceRegistered;

    @SuppressWarnings("UnusedVariable") // Used through OWNER.
    private long owner;

    // Guarded by owner.
    private int depth;
    private long lastOwner;
    private Thread holder = firstCaller;
    private int entriesInARow;
    private Favour lastFavour = NO_FAVOUR;

    boolean tryEnter() {
        Favour mine = favour;
        if (mine.isCallers()) {
            int entered = mine.depth;
            Favour.DEPTH.setOpaque(mine, entered + 1);
            if (entered != 0 || !mine.revoked) {
                return true;
            }
            Favour.DEPTH.setRelease(mine, 0);
        }
        return tryEnterAtomically();
    }

    private boolean tryEnterAtomically() {
        long me = Thread.currentThread().threadId();
        if (me != firstCaller.threadId() && !hasSecondCaller && !(Thread.currentThread() instanceof LibraryThread)) {
            hasSecondCaller = true;
        }
        long current = (long) OWNER.getOpaque(this);
        if (current == me) {
            depth++;
            return true;
        }
        if (current != NOBODY || !OWNER.compareAndSet(this, NOBODY, me)) {
            return false;
        }
        if (favour.thread != null && !revokeFavour()) {
            OWNER.setRelease(this, NOBODY);
            return false;
        }
        holder = Thread.currentThread();
        entriesInARow = lastOwner == me ? entriesInARow + 1 : 0;
        lastOwner = me;
        return true;
    }

    /** Returns false while the favourite is still inside. */
    private boolean revokeFavour() {
        if (!favour.revoked) {
            favour.revoked = true;
            Scheduler.membarrier();
        }
        if ((int) Favour.DEPTH.getAcquire(favour) != 0) {
            return false;
        }
        favour = NO_FAVOUR;
        return true;
    }

    void enter() {
        while (!tryEnter()) {
            Courtesy.yieldToOwner();
        }
    }

    void exit() {
        Favour mine = favour;
        if (mine.isCallers()) {
            Favour.DEPTH.setRelease(mine, mine.depth - 1);
        } else {
            exitAtomically();
        }
    }

    private void exitAtomically() {
        if (depth != 0) {
            depth--;
            return;
        }
        if (entriesInARow >= ENTRIES_FOR_FAVOUR && favourAllowed) {
            entriesInARow = 0;
            lastFavour = lastFavour.isCallers() ? lastFavour : new Favour(Thread.currentThread());
            lastFavour.revoked = false;
            favour = lastFavour;
        }
        OWNER.setRelease(this, NOBODY);
    }

    /** The thread that entered last. It is a hint, unless that thread has long been still. */
    Thread holder() {
        Thread favourite = favour.thread;
        return favourite != null ? favourite : holder;
    }

    /** Lets go for the {@link #holder()}, which is known to be outside the engine. */
    void releaseAll() {
        Favour current = favour;
        if (current.thread != null && current.depth != 0) {
            Favour.DEPTH.setRelease(current, 0);
        } else {
            depth = 0;
            OWNER.compareAndSet(this, holder.threadId(), NOBODY);
        }
    }

    /** Lets there be favourites, if the kernel can revoke them. The first call takes milliseconds. One thread only. */
    void allowFavour() {
        if (!fenceRegistered) {
            fenceRegistered = true;
            favourAllowed = Scheduler.registerMembarrier();
        }
    }

    /** Whether the calling thread is the owner. */
    boolean isHeld() {
        Favour mine = favour;
        return mine.isCallers()
                ? mine.depth != 0
                : (long) OWNER.getOpaque(this) == Thread.currentThread().threadId();
    }

    /** Whether the owner entered from inside the engine, as steps do. Owner only. */
    boolean isNested() {
        return favour.isCallers() ? favour.depth > 1 : depth != 0;
    }
}
