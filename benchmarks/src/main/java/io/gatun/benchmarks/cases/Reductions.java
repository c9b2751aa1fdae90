package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Api;
import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.Trial;
import java.util.List;
import java.util.stream.IntStream;

/** Sums of doubles. The twin of reductions.c. */
final class Reductions {
    static final List<Case> CASES = List.of(
            Case.of("reduce", Reductions::reduce),
            Case.of("allreduce", f -> sum(f, f.ranks(), _ -> f.api().allReduce(f.send(), f.receive(), f.n()))),
            Case.of("reduce_scatter", Reductions::reduceScatter),
            Case.of("reduce_scatter_block", Reductions::reduceScatterBlock),
            Case.of("scan", f -> sum(f, f.rank() + 1, _ -> f.api().scan(f.send(), f.receive(), f.n()))),
            Case.of("exscan", f -> sum(f, f.rank(), _ -> f.api().exclusiveScan(f.send(), f.receive(), f.n()))));

    private Reductions() {}

    /** A call that gives this rank the sum over the first {@code terms} ranks. */
    private static Trial sum(Fixture f, int terms, Trial.Action call) {
        return Collective.of(f, f.n(), terms == 0 ? 0 : f.n(), call, _ -> f.expectSum(0, f.n(), 0, terms - 1, 0));
    }

    private static Trial reduce(Fixture f) {
        Trial.Action call = root -> f.api().reduce(f.send(), f.receive(), f.n(), root);
        return Collective.rooted(f, f.n(), f.n(), f.n(), 0, call, _ -> f.expectSum(0, f.n(), 0, f.ranks() - 1, 0));
    }

    private static Trial reduceScatter(Fixture f) {
        Api.Uneven calls = Movement.uneven(f, f::uneven);
        int from = IntStream.range(0, f.rank()).map(f::uneven).sum();
        return slice(f, f.uneven(f.rank()), from, _ -> calls.reduceScatter(f.send(), f.receive()));
    }

    private static Trial reduceScatterBlock(Fixture f) {
        return slice(f, f.n(), f.rank() * f.n(), _ -> f.api().reduceScatterBlock(f.send(), f.receive(), f.n()));
    }

    private static Trial slice(Fixture f, int count, int from, Trial.Action call) {
        return Collective.of(f, f.ranks() * f.n(), f.n(), call, _ -> f.expectSum(0, count, 0, f.ranks() - 1, from));
    }
}
