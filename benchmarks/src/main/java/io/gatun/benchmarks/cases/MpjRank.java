package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.MpjApi;

/** A {@link Rank} as {@code mpjrun} starts it. */
public final class MpjRank {
    private MpjRank() {}

    public static void main(String[] args) throws Throwable {
        Rank.main(MpjApi.init(args));
    }
}
