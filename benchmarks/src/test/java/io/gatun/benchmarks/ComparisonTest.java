package io.gatun.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.gatun.benchmarks.Comparison.Row;
import io.gatun.benchmarks.rank.Point;
import io.gatun.benchmarks.rank.Size;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ComparisonTest {
    private static final double NEAR = 40;
    private static final double FAR = 170;

    private static final List<Sample> SAMPLES = List.of(
            ours("latency", 50, NEAR),
            ours("latency", 900, NEAR),
            ours("latency", 40, NEAR),
            ours("bcast", 200, NEAR),
            theirs("A", "latency", 400, NEAR),
            theirs("B", "latency", 900, NEAR),
            theirs("A", "bcast", 300, NEAR),
            theirs("B", "bcast", 100, NEAR));

    private static Sample ours(String name, double nanos, double hop) {
        return new Sample("2 ranks on shm", "Gatun mpi", "library", new Point(name, Size.of(8), false), nanos, 0, hop);
    }

    private static Sample theirs(String side, String name, double nanos, double hop) {
        return new Sample("2 ranks on shm", side, "", new Point(name, Size.of(8), false), nanos, 0, hop);
    }

    @Test
    void comparesMediansWithTheFastestPeerOfEachPoint() {
        List<Comparison> all = Comparison.all(SAMPLES);

        assertThat(all).hasSize(1);
        List<Row> rows = all.getFirst().rows();
        assertThat(rows).extracting(Row::ratio).containsExactly(8.0, 0.5);
        assertThat(rows).extracting(row -> row.fastest().getKey()).containsExactly("A", "B");
        assertThat(Comparison.geometricMean(rows)).isCloseTo(2, within(1e-9));
        assertThat(all.getFirst().losses()).containsExactly(rows.getLast());
    }

    @Test
    void neverMixesPlacementsAndMarksAMissingPeer() {
        List<Comparison> all = Comparison.all(List.of(
                ours("latency", 50, NEAR),
                ours("latency", 200, FAR),
                ours("latency", 200, FAR),
                theirs("A", "latency", 100, NEAR),
                theirs("A", "latency", 300, FAR),
                theirs("B", "latency", 250, FAR)));

        assertThat(all).extracting(Comparison::hop).containsExactly(FAR, NEAR);
        assertThat(all).flatExtracting(Comparison::rows).extracting(Row::ratio).containsExactly(1.25, 2.0);
        assertThat(all)
                .flatExtracting(Comparison::rows)
                .extracting(Row::partial)
                .containsExactly(false, true);
    }

    @Test
    void writesMarkdownCsvAndAChart(@TempDir Path folder) throws Exception {
        Report.write(folder, "", Comparison.all(SAMPLES));

        String name = "gatun-mpi-warm-library-memory-against-the-fastest-c-mpi-hop-40-ns";
        assertThat(folder.resolve("report.md")).content().contains("**2.00** over 2 points; 1 lost", name + ".svg");
        assertThat(folder.resolve(name + ".csv")).content().contains("bcast,8,plain,0.50,0.200,0.100,B,");
        var chart = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(folder.resolve(name + ".svg").toFile());
        assertThat(chart.getElementsByTagName("circle").getLength()).isEqualTo(2);
    }

    private static Sample java(String side, String memory, String name, boolean used, double nanos) {
        return new Sample("2 ranks on shm", side, memory, new Point(name, Size.of(8), used), nanos, 0, 0);
    }

    @Test
    void keepsTheBaselineAndFreshCasesApart() {
        List<Comparison> all = Comparison.all(List.of(
                java("Gatun mpi", "heap", "bcast", true, 100),
                java("Gatun mpi", "heap", "sweep_bcast", true, 800),
                java("Baseline mpi", "heap", "bcast", true, 150),
                java("Baseline gatun", "heap", "bcast", true, 1),
                java("Open MPI Java", "heap", "bcast", true, 300),
                java("Open MPI Java", "heap", "sweep_bcast", true, 400)));

        assertThat(all)
                .extracting(c -> c.title() + ": " + c.rows().getFirst().ratio())
                .containsExactly(
                        "Gatun mpi, warm, heap memory, against the baseline: 1.5",
                        "Gatun mpi, warm, heap memory, against Java bindings: 3.0",
                        "Gatun mpi, fresh sweeps, heap memory, against Java bindings: 0.5");
    }

    @Test
    void leadsWithTouchedBuffersAndShowsArraysBesideLibraryMemory(@TempDir Path folder) throws Exception {
        List<Sample> samples = List.of(
                java("Gatun mpi", "library", "bcast", false, 1),
                java("Gatun mpi", "library", "bcast", true, 100),
                java("Gatun mpi", "library", "barrier", false, 25),
                java("Gatun mpi", "heap", "bcast", true, 400),
                java("C", "", "bcast", false, 100),
                java("C", "", "bcast", true, 200),
                java("C", "", "barrier", false, 200));

        Report.write(folder, "", Comparison.all(samples));

        assertThat(folder.resolve("report.md"))
                .content()
                .startsWith("## With touched buffers")
                .contains("| **4.00** (2.00 of 2) | **0.50** (0.50 of 1) |");
    }

    @Test
    void readsSavedSamplesAndNamesABadLine(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("samples.csv");
        Sample.write(file, SAMPLES);
        assertThat(Sample.read(file)).isEqualTo(SAMPLES);

        Files.writeString(file, "\uFEFF" + Files.readString(file).replace("\n", "\r\n") + "\r\n");
        assertThat(Sample.read(file)).isEqualTo(SAMPLES);

        Files.writeString(file, "latency;8");
        assertThatThrownBy(() -> Sample.read(file)).hasMessageContaining("'latency;8'");
    }
}
