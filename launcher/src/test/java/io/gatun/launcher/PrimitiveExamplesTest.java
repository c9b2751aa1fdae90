package io.gatun.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrimitiveExamplesTest {
    @ParameterizedTest
    @CsvSource({"CustomAllReduce, shm, 1001, 0", "CustomAllReduce, tcp, 1001, 0", "LoanedHalo, shm, 5, 21"})
    void theExampleFindsItsResultCorrect(String example, String transport, int first, int second) {
        var launch =
                Launch.gatun("run", "-n", 3, "--transports", transport, "examples/" + example + ".java", first, second);
        assertThat(launch.run().assertSuccess()).singleElement().asString().endsWith(": correct");
    }
}
