package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.cases.Case.Kind;
import io.gatun.benchmarks.programs.Calls;
import io.gatun.benchmarks.programs.Calls.Operation;
import io.gatun.benchmarks.programs.ConjugateGradient;
import io.gatun.benchmarks.programs.Fft;
import io.gatun.benchmarks.programs.KMeans;
import io.gatun.benchmarks.programs.Lu;
import io.gatun.benchmarks.programs.Startup;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The cases that are programs of their own, which run once in fresh JVMs. */
final class Fresh {
    static final List<Case> CASES = Stream.of(
                    Stream.of(Operation.LATENCY, Operation.ALLREDUCE, Operation.ALLTOALL, Operation.BCAST)
                            .map(operation -> calls(Calls.SWEEP, Kind.SWEEP, operation)),
                    Stream.of(Operation.values()).map(operation -> calls(Calls.FIRST, Kind.FIRST, operation)),
                    Stream.of(
                            program("startup", Startup.class),
                            program("cg", ConjugateGradient.class),
                            program("fft", Fft.class).forRanks(ranks -> Integer.bitCount(ranks) == 1),
                            program("lu", Lu.class),
                            program("kmeans", KMeans.class)))
            .flatMap(cases -> cases)
            .toList();

    private Fresh() {}

    private static Case calls(String prefix, Kind kind, Operation operation) {
        Case c = Case.of(prefix + operation.name().toLowerCase(Locale.ROOT), kind, Calls.class);
        return switch (operation) {
            case LATENCY -> c.forRanks(PointToPoint.PAIRS);
            case BARRIER -> c.onlyAt(0);
            default -> c;
        };
    }

    private static Case program(String name, Class<?> main) {
        return Case.of(name, Kind.PROGRAM, main).onlyAt(0);
    }
}
