package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Api;
import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.Trial;
import io.gatun.benchmarks.rank.WrongResult;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** The collectives that only move data. The twin of movement.c. */
final class Movement {
    static final List<Case> CASES = List.of(
            Case.of("barrier", f -> Trial.of(_ -> f.api().barrier(), root -> checkBarrier(f, root)))
                    .onlyAt(0),
            Case.of("bcast", Movement::broadcast),
            Case.of("gather", f -> gather(f, _ -> f.n(), root -> f.api().gather(f.send(), f.receive(), f.n(), root))),
            Case.of("gatherv", f -> {
                Api.Uneven calls = uneven(f, f::uneven);
                return gather(f, f::uneven, root -> calls.gather(f.send(), f.receive(), root));
            }),
            Case.of("scatter", f -> scatter(f, f.n(), root -> f.api().scatter(f.send(), f.receive(), f.n(), root))),
            Case.of("scatterv", f -> {
                Api.Uneven calls = uneven(f, f::uneven);
                return scatter(f, f.uneven(f.rank()), root -> calls.scatter(f.send(), f.receive(), root));
            }),
            Case.of("allgather", f -> allGather(f, _ -> f.n(), _ -> f.api().allGather(f.send(), f.receive(), f.n()))),
            Case.of("allgatherv", f -> {
                Api.Uneven calls = uneven(f, f::uneven);
                return allGather(f, f::uneven, _ -> calls.allGather(f.send(), f.receive()));
            }),
            Case.of("alltoall", f -> allToAll(f, _ -> f.n(), _ -> f.api().allToAll(f.send(), f.receive(), f.n()))),
            Case.of("alltoallv", f -> {
                Api.Uneven calls = uneven(f, pairCounts(f));
                return allToAll(f, pairCounts(f), _ -> calls.allToAllV(f.send(), f.receive()));
            }),
            Case.of("alltoallw", f -> {
                Api.Uneven calls = uneven(f, pairCounts(f));
                return allToAll(f, pairCounts(f), _ -> calls.allToAllW(f.send(), f.receive()));
            }));

    private static final long LATE_NANOS = 2_000_000;

    private Movement() {}

    static Api.Uneven uneven(Fixture f, IntUnaryOperator counts) {
        return f.api().uneven(Collective.table(f.ranks(), counts), Collective.places(f, f.ranks()));
    }

    private static IntUnaryOperator pairCounts(Fixture f) {
        return peer -> f.uneven(f.rank() + peer);
    }

    /** The root comes late, so no rank may leave much sooner. */
    private static void checkBarrier(Fixture f, int root) throws Exception {
        long entered = System.nanoTime();
        f.api().barrier();
        for (long start = System.nanoTime(); f.rank() == root && System.nanoTime() - start < LATE_NANOS; ) {
            Thread.onSpinWait();
        }
        f.api().barrier();
        if (System.nanoTime() - entered < LATE_NANOS / 2) {
            throw new WrongResult("rank %d left before rank %d came".formatted(f.rank(), root));
        }
    }

    private static Trial broadcast(Fixture f) {
        Trial.Action call = root -> f.api().broadcast(root == f.rank() ? f.send() : f.receive(), f.n(), root);
        return Collective.rooted(f, f.n(), 0, 0, f.n(), call, root -> f.expect(0, f.n(), root, 0));
    }

    private static Trial gather(Fixture f, IntUnaryOperator counts, Trial.Action call) {
        return Collective.rooted(f, f.n(), all(f), f.n(), 0, call, _ -> expectBlocks(f, counts, 0));
    }

    private static Trial scatter(Fixture f, int count, Trial.Action call) {
        return Collective.rooted(f, all(f), f.n(), 0, f.n(), call, root -> f.expect(0, count, root, f.rank() * f.n()));
    }

    private static Trial allGather(Fixture f, IntUnaryOperator counts, Trial.Action call) {
        return Collective.of(f, f.n(), all(f), call, _ -> expectBlocks(f, counts, 0));
    }

    private static Trial allToAll(Fixture f, IntUnaryOperator counts, Trial.Action call) {
        return Collective.of(f, all(f), all(f), call, _ -> expectBlocks(f, counts, f.rank() * f.n()));
    }

    private static void expectBlocks(Fixture f, IntUnaryOperator counts, int from) {
        for (int i = 0; i < f.ranks(); i++) {
            f.expect(i * f.n(), counts.applyAsInt(i), i, from);
        }
    }

    private static int all(Fixture f) {
        return f.ranks() * f.n();
    }
}
