package io.gatun.benchmarks.rank;

/** A case set up for one fixture. All ranks make the same calls in the same order. */
public interface Trial {
    /** What a rank with nothing to do runs. */
    Trial REST = of(_ -> {}, _ -> {});

    /** One iteration. Rooted collectives take turns at being the root. */
    void step(int root) throws Exception;

    /** Throws {@link WrongResult} unless a step with this root has just done its job. */
    void check(int root) throws Exception;

    /** The operations in one step; figures are per operation. */
    default int operations() {
        return 1;
    }

    /** The timed loop. */
    default void steps(long count, int firstRoot, int ranks) throws Exception {
        int root = firstRoot;
        for (long i = 0; i < count; i++) {
            step(root);
            root = root + 1 == ranks ? 0 : root + 1;
        }
    }

    /** The figures of one step. */
    default Timing.Cost measure(Timing timing) throws Exception {
        return timing.settled(this);
    }

    /** Frees what the trial holds, untimed. */
    default void close() throws Exception {}

    @FunctionalInterface
    interface Action {
        void run(int root) throws Exception;
    }

    static Trial of(Action step, Action check) {
        return of(step, check, 1);
    }

    static Trial of(Action step, Action check, int operations) {
        return new Trial() {
            @Override
            public void step(int root) throws Exception {
                step.run(root);
            }

            @Override
            public void check(int root) throws Exception {
                check.run(root);
            }

            @Override
            public int operations() {
                return operations;
            }
        };
    }
}
