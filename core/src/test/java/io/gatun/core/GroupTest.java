package io.gatun.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class GroupTest {
    private final Group all = Group.ofJob(7, 8);

    @Test
    void setOperationsKeepTheOrderOfTheFirstGroup() {
        Group a = all.include(5, 1, 3);
        Group b = all.include(3, 0, 5);
        assertThat(a.union(b)).isEqualTo(all.include(5, 1, 3, 0));
        assertThat(a.intersection(b)).isEqualTo(all.include(5, 3));
        assertThat(a.difference(b)).isEqualTo(all.include(1));
        assertThat(a.exclude(1)).isNotEqualTo(b.exclude(1));
        assertThat(a.exclude(1).hasSameMembers(b.exclude(1))).isTrue();
        assertThat(a.translate(0, b)).isEqualTo(2);
        assertThat(a.translate(1, b)).isEqualTo(Group.ABSENT);
    }

    @Test
    void rangesRunUpOrDown() {
        assertThat(all.ranksIn(new int[][] {{6, 1, -2}, {1, 1, 5}})).containsExactly(6, 4, 2, 1);
        assertThatThrownBy(() -> all.ranksIn(new int[][] {{0, 3, 0}})).hasMessageContaining("[0, 3, 0]");
        assertThatThrownBy(() -> all.ranksIn(new int[][] {{0, Integer.MAX_VALUE, 1}}))
                .hasMessageContaining("rank 8");
        assertThatThrownBy(() -> all.exclude(2, 2)).hasMessageContaining("twice");
    }
}
