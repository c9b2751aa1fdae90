package com.example.stats;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.gatun.Gatun;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ranks are threads of the test's JVM, so no launcher is needed and breakpoints work. */
@Timeout(60)
class StatsTest {
    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void everyRankGetsTheMeanOfAllValues(String transport) {
        double[][] values = {{1, 2}, {}, {3, 4, 10}};
        Gatun.runLocal(3, Map.of("transports", transport), world -> {
            world.job().declareFunneled(); // One thread calls in each rank, so a deadlock can fail the test.
            assertEquals(4, Stats.mean(world, values[world.rank()]));
        });
    }

    @Test
    void whatARankThrowsReachesTheTest() {
        assertThrows(
                IllegalArgumentException.class, () -> Gatun.runLocal(2, world -> Stats.mean(world, new double[0])));
    }
}
