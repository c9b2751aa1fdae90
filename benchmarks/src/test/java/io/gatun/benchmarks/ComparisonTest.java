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

        String name = "gatun-mpi-library-memory-against-the-fastest-c-mpi-hop-40-ns";
        assertThat(folder.resolve("report.md")).content().contains("**2.00** over 2 points; 1 lost", name + ".svg");
        assertThat(folder.resolve(name + ".csv")).content().contains("bcast,8,plain,0.50,0.200,0.100,B,");
        var chart = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(folder.resolve(name + ".svg").toFile());
        assertThat(chart.getElementsByTagName("circle").getLength()).isEqualTo(2);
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
