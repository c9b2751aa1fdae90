package io.gatun.benchmarks.rank;

import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Something to measure. Unless {@code kind} says otherwise, the C twin has a case of the same name.
 *
 * @param only its one size, if it has neither a choice of sizes nor a used form
 * @param ranks the job sizes at which it means something
 * @param apis the names of the APIs that have its calls
 */
public record Case(
        String name,
        Opener opener,
        Kind kind,
        int maxBytes,
        @Nullable Size only,
        IntPredicate ranks,
        Predicate<String> apis) {

    /** How a case is started. */
    public enum Kind {
        /** In one warm job with the others of its kind. These are the default cases. */
        STEADY,
        /** In a job that was initialised for calls from any thread. */
        THREADED,
        /** In a fresh JVM with the JIT's default settings. These concern Java alone, and have no C twin. */
        FRESH,
        /** The whole command is timed from outside. */
        STARTUP
    }

    @FunctionalInterface
    public interface Opener {
        Trial open(Fixture f) throws Exception;
    }

    public static Case of(String name, Opener opener) {
        return new Case(name, opener, Kind.STEADY, Integer.MAX_VALUE, null, _ -> true, _ -> true);
    }

    public Case as(Kind kind) {
        return new Case(name, opener, kind, maxBytes, only, ranks, apis);
    }

    public Case upTo(int maxBytes) {
        return new Case(name, opener, kind, maxBytes, only, ranks, apis);
    }

    public Case onlyAt(int bytes) {
        return new Case(name, opener, kind, maxBytes, Size.of(bytes), ranks, apis);
    }

    public Case forRanks(IntPredicate ranks) {
        return new Case(name, opener, kind, maxBytes, only, ranks, apis);
    }

    public Case forApis(Predicate<String> apis) {
        return new Case(name, opener, kind, maxBytes, only, ranks, apis);
    }

    /** The points of this case among those asked for. */
    public List<Point> points(List<Size> sizes, List<Boolean> used) {
        if (only != null) {
            return List.of(new Point(name, only, false));
        }
        return sizes.stream()
                .filter(size -> size.bytes() > 0 && size.bytes() <= maxBytes)
                .flatMap(size -> used.stream().map(form -> new Point(name, size, form)))
                .toList();
    }
}
