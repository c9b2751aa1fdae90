package io.gatun.core.engine.onesided;

import static io.gatun.bindings.linux.RawMemory.ALL;

import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/**
 * The words beside exposed library memory that the ranks of its node share. Every atomic access by a CPU holds the lock,
 * so long ones can use SIMD and still be atomic with short ones.
 *
 * <pre>
 *   0  1 once the memory is withdrawn
 * 128  the rank that holds the lock, plus 1
 * </pre>
 */
final class RegionLock {
    /** In place of a lock's address: only the owner's engine reaches the memory. */
    static final long NONE = 0;

    static final long BYTES = 256;

    private static final VarHandle WORD = ValueLayout.JAVA_INT.varHandle().withInvokeExactBehavior();
    private static final long LOCK = 128;
    private static final int FREE = 0;
    private static final int SPINS = 200;

    private RegionLock() {}

    static boolean isShut(long lock) {
        return lock != NONE && (int) WORD.getAcquire(ALL, lock) != 0;
    }

    static void shut(long lock) {
        WORD.setRelease(ALL, lock, 1);
    }

    /** Gives up after a few microseconds, since the holder may have lost its CPU. */
    static boolean tryLock(long lock, int rank) {
        return lock == NONE || (boolean) WORD.compareAndSet(ALL, lock + LOCK, FREE, rank + 1) || spin(lock, rank);
    }

    private static boolean spin(long lock, int rank) {
        for (int spin = 0; spin < SPINS; spin++) {
            Thread.onSpinWait();
            if ((int) WORD.getOpaque(ALL, lock + LOCK) == FREE
                    && (boolean) WORD.compareAndSet(ALL, lock + LOCK, FREE, rank + 1)) {
                return true;
            }
        }
        return false;
    }

    static void unlock(long lock) {
        if (lock != NONE) {
            WORD.setRelease(ALL, lock + LOCK, FREE);
        }
    }

    /** Frees the lock if a rank died with it. */
    static void unlockFor(long lock, int rank) {
        if (lock != NONE && (int) WORD.getAcquire(ALL, lock + LOCK) == rank + 1) {
            unlock(lock);
        }
    }
}
