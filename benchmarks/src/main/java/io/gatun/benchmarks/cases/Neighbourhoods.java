package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Api;
import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.GatunApi;
import io.gatun.benchmarks.rank.Trial;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** On a ring, block 0 travels to the right and block 1 to the left. The twin of neighbourhoods.c. */
final class Neighbourhoods {
    static final List<Case> CASES = List.of(
            Case.of(
                    "neighbor_allgather",
                    f -> trial(f, false, _ -> f.n(), c -> c.allGather(f.send(), f.receive(), f.n()))),
            Case.of("neighbor_allgatherv", f -> {
                int count = f.uneven(f.rank());
                return trial(f, false, i -> f.uneven(sources(f)[i]), c -> c.allGatherV(f.send(), count, f.receive()));
            }),
            Case.of(
                    "neighbor_alltoall",
                    f -> trial(f, true, _ -> f.n(), c -> c.allToAll(f.send(), f.receive(), f.n()))),
            Case.of("neighbor_alltoallv", f -> trial(f, true, f::uneven, c -> c.allToAllV(f.send(), f.receive()))),
            Case.of("neighbor_alltoallw", f -> trial(f, true, f::uneven, c -> c.allToAllW(f.send(), f.receive())))
                    .forApis(GatunApi.NAME::equals));

    private interface Call {
        void on(Api.Neighbours calls) throws Exception;
    }

    private Neighbourhoods() {}

    /** Two ranks get one edge each way, since MPIs disagree on the order of double edges. */
    private static int[] sources(Fixture f) {
        return Arrays.copyOf(new int[] {f.left(), f.right()}, f.ranks() > 2 ? 2 : 1);
    }

    private static Trial trial(Fixture f, boolean personal, IntUnaryOperator count, Call call) throws Exception {
        int[] sources = sources(f);
        int degree = sources.length;
        int[] destinations = Arrays.copyOf(new int[] {f.right(), f.left()}, degree);
        int[] counts = Collective.table(degree, count);
        int[] places = Collective.places(f, degree);
        Api.Neighbours calls = f.api().neighbours(sources, destinations, counts, places);
        return Collective.of(f, personal ? degree * f.n() : f.n(), degree * f.n(), _ -> call.on(calls), _ -> {
            for (int i = 0; i < degree; i++) {
                f.expect(places[i], counts[i], sources[i], personal ? places[i] : 0);
            }
        });
    }
}
