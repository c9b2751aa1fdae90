package io.gatun.core.engine.util;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChainTableTest {
    /** The strides are those of consecutive tags, of tags with bit fields, and of one tag from many sources. */
    @ParameterizedTest
    @ValueSource(longs = {1, 7, 1000, 1 << 10, 1 << 14, 1L << 32, (1L << 32) + 1})
    void aLookUpTakesAsFewStepsInAnyBacklog(long stride) {
        assertThat(stepsToFindAll(10_000, stride)).isBetween(10_000L, 15_000L);
        assertThat(stepsToFindAll(100_000, stride)).isBetween(100_000L, 150_000L);
    }

    private static long stepsToFindAll(int backlog, long stride) {
        ChainTable<Void> table = new ChainTable<>();
        for (int i = 0; i < backlog; i++) {
            Chain<Void> chain = new Chain<>();
            chain.key = i * stride;
            table.add(chain);
        }
        long steps = 0;
        for (Chain<Void> chain : table.toList()) {
            for (Chain<Void> passed = chain; passed != null; passed = passed.nextInBucket) {
                steps++;
            }
        }
        for (int i = 0; i < backlog; i++) {
            assertThat(table.get(i * stride)).isNotNull().isSameAs(table.remove(i * stride));
        }
        assertThat(table.toList()).isEmpty();
        return steps;
    }
}
