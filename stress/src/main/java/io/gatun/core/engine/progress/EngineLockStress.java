package io.gatun.core.engine.progress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/**
 * Races on the engine's lock. A result says whether no update was lost, and whether each owner saw all that the one
 * before it wrote.
 */
public final class EngineLockStress {
    /** Well more entries in a row than earn a thread the bias. */
    private static final int LONG_RUN = 600;

    /** Two owners at once can leave the lock taken for good. */
    private static final long PATIENCE_NANOS = 10_000_000_000L;

    private EngineLockStress() {}

    /** Plain fields, which only the lock keeps in step. */
    private static final class Guarded {
        private final EngineLock lock = new EngineLock();
        private int first;
        private int second;
        private boolean torn;

        Guarded(boolean biased) {
            if (biased) {
                lock.allowBias();
            }
        }

        /** Leaves a nested entry halfway, which must not let the other thread in. */
        void update(int times) {
            for (int i = 0; i < times; i++) {
                enter();
                int seen = first;
                first = seen + 1;
                enter();
                lock.exit();
                if (second != seen) {
                    torn = true;
                }
                second = seen + 1;
                lock.exit();
            }
        }

        private void enter() {
            if (lock.tryEnter()) {
                return;
            }
            long deadline = System.nanoTime() + PATIENCE_NANOS;
            while (!lock.tryEnter()) {
                if (System.nanoTime() - deadline > 0) {
                    throw new IllegalStateException("the lock stays taken");
                }
                Thread.yield();
            }
        }

        void judge(int updates, ZZ_Result result) {
            result.r1 = first == updates && second == updates;
            result.r2 = !torn;
        }
    }

    @JCStressTest
    @Outcome(id = "true, true", expect = ACCEPTABLE)
    @State
    public static class WithoutBias {
        private final Guarded guarded = new Guarded(false);

        @Actor
        public void one() {
            guarded.update(2);
        }

        @Actor
        public void other() {
            guarded.update(2);
        }

        @Arbiter
        public void judge(ZZ_Result result) {
            guarded.judge(4, result);
        }
    }

    /** Either thread may earn the bias, lose it and earn it again. */
    @JCStressTest
    @Outcome(id = "true, true", expect = ACCEPTABLE)
    @State
    public static class WithBias {
        private final Guarded guarded = new Guarded(true);

        @Actor
        public void one() {
            guarded.update(2 * LONG_RUN);
        }

        @Actor
        public void other() {
            guarded.update(2 * LONG_RUN);
        }

        @Arbiter
        public void judge(ZZ_Result result) {
            guarded.judge(4 * LONG_RUN, result);
        }
    }

    /** The biased thread keeps entering while the other takes the bias from it. */
    @JCStressTest
    @Outcome(id = "true, true", expect = ACCEPTABLE)
    @State
    public static class WhileBiasIsRevoked {
        private final Guarded guarded = new Guarded(true);
        private volatile boolean biased;
        private volatile boolean revoked;
        private int updates = LONG_RUN + 1;

        @Actor
        public void owner() {
            guarded.update(LONG_RUN);
            biased = true;
            // Bounded, since the other thread may be off its CPU.
            for (int i = 0; i < 10_000 && !revoked; i++) {
                guarded.update(1);
                updates++;
            }
        }

        @Actor
        public void revoker() {
            while (!biased) {
                Thread.yield();
            }
            guarded.update(1);
            revoked = true;
        }

        @Arbiter
        public void judge(ZZ_Result result) {
            guarded.judge(updates, result);
        }
    }
}
