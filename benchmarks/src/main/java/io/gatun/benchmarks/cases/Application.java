package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Timing;
import io.gatun.benchmarks.rank.Trial;
import io.gatun.benchmarks.rank.WrongResult;

/** A small program that computes on arrays and communicates through the fixture's buffers. */
interface Application extends Trial {
    /** Long enough for the JIT, which here compiles in the background, to finish. */
    int WARM_BUDGETS = 300;

    @Override
    default Timing.Cost measure(Timing timing) throws Exception {
        for (double spent = 0; spent < WARM_BUDGETS * timing.budget(); ) {
            spent += timing.once(this, 10).nanos();
        }
        return timing.settled(this);
    }

    static void expectNear(double found, double expected, int element) {
        if (!(Math.abs(found - expected) < 1e-6)) {
            throw new WrongResult("element %d is %s, expected %s".formatted(element, found, expected));
        }
    }
}
