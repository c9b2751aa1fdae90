package io.gatun.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** Races on the shared slots of a node's collectives. A result says whether each rank got the right values. */
public final class BoardStress {
    private BoardStress() {}

    /** A slot or a part of the data ring is written again only once it has been read. */
    @JCStressTest
    @Outcome(id = "true, true", expect = ACCEPTABLE)
    @State
    public static class WriterRunsAhead {
        @Actor
        public void rank0(ZZ_Result result) {
            result.r1 = BoardRank.get(0).broadcast();
        }

        @Actor
        public void rank1(ZZ_Result result) {
            result.r2 = BoardRank.get(1).broadcast();
        }
    }

    /** A payload is whole once its flag is seen. */
    @JCStressTest
    @Outcome(id = "true, true", expect = ACCEPTABLE)
    @State
    public static class BothPost {
        @Actor
        public void rank0(ZZ_Result result) {
            result.r1 = BoardRank.get(0).sum();
        }

        @Actor
        public void rank1(ZZ_Result result) {
            result.r2 = BoardRank.get(1).sum();
        }
    }
}
