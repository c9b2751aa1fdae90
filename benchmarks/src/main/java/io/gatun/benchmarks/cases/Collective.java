package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.Trial;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Makes a trial of one call, and adds the work of the used form around it. */
final class Collective {
    private Collective() {}

    /** A call that sends from the first {@code sent} elements and receives into the first {@code received}. */
    static Trial of(Fixture f, int sent, int received, Trial.Action call, Trial.Action check) {
        return rooted(f, sent, received, sent, received, call, check);
    }

    /** As {@link #of}, where the root's lengths differ. A rank that receives nothing checks nothing. */
    static Trial rooted(
            Fixture f, int rootSent, int rootReceived, int sent, int received, Trial.Action call, Trial.Action check) {
        Trial.Action used = root -> {
            f.produce(root == f.rank() ? rootSent : sent);
            call.run(root);
            f.consume(root == f.rank() ? rootReceived : received);
        };
        return Trial.of(f.used() ? used : call, root -> {
            if ((root == f.rank() ? rootReceived : received) > 0) {
                check.run(root);
            }
        });
    }

    static int[] table(int length, IntUnaryOperator entry) {
        return IntStream.range(0, length).map(entry).toArray();
    }

    /** Block i starts at element i * n. */
    static int[] places(Fixture f, int blocks) {
        return table(blocks, i -> i * f.n());
    }
}
