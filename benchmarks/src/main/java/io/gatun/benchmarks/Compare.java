package io.gatun.benchmarks;

import io.gatun.benchmarks.rank.Memory;
import io.gatun.benchmarks.rank.MpiApi;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code benchmarks/compare}. */
@CommandLine.Command(
        name = "compare",
        description = "Runs Gatun and the C twin on each installed MPI in turn, and prints the ratios.",
        sortOptions = false)
final class Compare implements Callable<Integer> {
    @Mixin
    Selection selection = new Selection();

    @Option(names = "--mpi", paramLabel = "PREFIX", description = "An MPI to add to those on the PATH.")
    List<Path> prefixes = List.of();

    @Option(names = "--mpi-jar", paramLabel = "FILE", description = "Adds Open MPI's Java bindings as a peer.")
    @Nullable
    Path jar;

    @Option(names = "--mpj-home", paramLabel = "FOLDER", description = "Adds MPJ Express as a peer.")
    @Nullable
    Path mpjHome;

    @Option(names = "--baseline", paramLabel = "FOLDER", description = "Adds another build of Gatun as a peer.")
    @Nullable
    Path baseline;

    @Option(names = "--peers", paramLabel = "REGEX", description = "Keeps the peers whose names contain a match.")
    String peerFilter = "";

    @Option(
            names = {"-r", "--rounds"},
            description = "How often each side runs. Default: 5.")
    int rounds = 5;

    @Option(
            names = "--reuse",
            paramLabel = "CSV",
            description = "For tuning: takes the peers' figures from the samples.csv of an earlier run. With"
                    + " --rounds 0, takes Gatun's too.")
    List<Path> reused = List.of();

    @Option(names = "--out", paramLabel = "FOLDER", description = "Default: benchmarks/target/compare.")
    @Nullable
    Path out;

    private final List<Sample> samples = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    @Override
    public Integer call() throws IOException, InterruptedException {
        selection.complete(List.of(MpiApi.NAME), List.of(Memory.LIBRARY, Memory.HEAP));
        if (!selection.runOptions.isEmpty() || !(selection.transports.isEmpty() || selection.isTcp())) {
            throw new BenchException(
                    "a comparison runs on this node: leave out --run, and give --transports tcp or none");
        }
        if (selection.noMix) {
            notes.add("**The warm-up had no mix of buffers and types, which flatters Java.**");
        }
        Path folder = Files.createDirectories(
                (out == null ? JavaSides.home().resolve("benchmarks/target/compare") : out).toAbsolutePath());
        List<Side> sides = new ArrayList<>(JavaSides.gatun(selection));
        if (reused.isEmpty()) {
            sides.addAll(peers(folder));
        } else {
            reuse();
        }
        for (int round = 1; round <= rounds; round++) {
            System.err.printf("round %d of %d%n", round, rounds);
            for (Side side : List.copyOf(sides)) {
                if (!run(side)) {
                    sides.remove(side);
                }
            }
            Sample.write(folder.resolve("samples.csv"), samples);
        }
        catchUp(sides);
        Sample.write(folder.resolve("samples.csv"), samples);
        List<Comparison> comparisons = Comparison.all(samples);
        if (comparisons.isEmpty()) {
            throw new BenchException("no peer has a figure for these cases and sizes at the same hop as Gatun's");
        }
        long unmatched = samples.stream()
                        .filter(Sample::isGatun)
                        .map(Sample::point)
                        .distinct()
                        .count()
                - comparisons.stream()
                        .flatMap(c -> c.rows().stream())
                        .map(Comparison.Row::point)
                        .distinct()
                        .count();
        if (unmatched > 0) {
            notes.add(
                    "**%d points are left out:** no peer has a figure for them at the same hop.".formatted(unmatched));
        }
        System.out.print(Report.write(folder, preface(), comparisons));
        System.out.println("All figures and charts: " + folder.resolve("report.md"));
        return 0;
    }

    private List<Side> peers(Path folder) throws IOException, InterruptedException {
        List<Mpi> installed = Mpi.find(prefixes);
        List<Side> peers = new ArrayList<>();
        for (Mpi mpi : installed) {
            if (!isWanted(mpi.toString()) && !isWanted(mpi + " UCX")) {
                continue;
            }
            if (selection.isCrowded() && !mpi.yields()) {
                notes.add(mpi + " is left out: its waiting ranks keep their CPU, so each call takes milliseconds.");
            } else if (mpi.isOpenMpi() || !selection.isTcp()) {
                peers.addAll(mpi.sides(selection, JavaSides.home().resolve("benchmarks/src/main/c"), folder));
            }
        }
        if (jar != null) {
            if (!Files.isRegularFile(jar)) {
                throw new BenchException("--mpi-jar %s is not a file".formatted(jar));
            }
            Mpi owner = installed.stream()
                    .filter(mpi -> mpi.isOpenMpi() && !mpi.libraryPath().isEmpty())
                    .findFirst()
                    .orElseThrow(() -> new BenchException("--mpi-jar needs an Open MPI that has libmpi_java.so"));
            peers.add(JavaSides.openMpi(owner, jar.toAbsolutePath(), selection));
        }
        if (mpjHome != null) {
            peers.add(JavaSides.mpjExpress(mpjHome.toAbsolutePath(), selection));
        }
        if (baseline != null) {
            peers.addAll(JavaSides.baseline(baseline, selection));
        }
        peers.removeIf(peer -> peer.jobs().isEmpty() || !isWanted(peer.name()));
        if (peers.isEmpty()) {
            throw new BenchException("no peer has these cases: install Open MPI or MPICH, or give --mpi or --mpi-jar");
        }
        return peers;
    }

    private boolean isWanted(String peer) {
        return peer.matches(".*(?:" + peerFilter + ").*");
    }

    private void reuse() throws IOException {
        for (Path file : reused) {
            List<Sample> saved = Sample.read(file).stream()
                    .filter(sample -> sample.setup().equals(selection.setup()))
                    .filter(sample -> sample.isGatun() ? rounds == 0 : isWanted(sample.side()))
                    .toList();
            if (!samples.addAll(saved)) {
                throw new BenchException("%s has no figures to reuse for %s".formatted(file, selection.setup()));
            }
        }
        notes.add("**Figures were REUSED from %s, not measured in this run.**".formatted(reused));
    }

    /** Gatun's failure ends the comparison. A peer's is reported, and the peer runs no more. */
    private boolean run(Side side) throws IOException, InterruptedException {
        try {
            samples.addAll(side.run(selection));
            return true;
        } catch (BenchException e) {
            if (side.name().startsWith(Sample.GATUN)) {
                throw e;
            }
            notes.add("**%s failed:** %s".formatted(side.name(), e.getMessage()));
            return false;
        }
    }

    /** Gives one more run to each side that spent less than half a run in the most common placement. */
    private void catchUp(List<Side> sides) throws IOException, InterruptedException {
        if (!reused.isEmpty()) {
            return;
        }
        Placement placement = Placement.of(samples);
        boolean far = 2 * samples.stream().filter(placement::isFar).count() > samples.size();
        for (Side side : sides) {
            List<Sample> own = samples.stream()
                    .filter(sample -> sample.side().equals(side.name()))
                    .toList();
            if (own.stream().filter(sample -> placement.holds(far, sample)).count() * 2 * rounds < own.size()) {
                run(side);
            }
        }
    }

    private String preface() {
        List<String> paragraphs = new ArrayList<>(notes);
        paragraphs.addFirst(
                "%d CPUs, Java %s. Rounds, with the sides taking turns: %d. A ratio above 1 means that Gatun is faster."
                        .formatted(Runtime.getRuntime().availableProcessors(), Runtime.version(), rounds));
        return "# %s%n%n%s%n%n".formatted(selection.setup(), String.join("\n\n", paragraphs));
    }
}
