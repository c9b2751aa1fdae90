package io.gatun.core.topology;

import static io.gatun.core.Channel.NO_RANK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class TopologyTest {
    private final Cartesian grid = new Cartesian(new int[] {2, 3, 4}, new boolean[] {false, true, false});

    @Test
    void ranksAreInRowMajorOrder() {
        assertThat(grid.coordinatesOf(17)).containsExactly(1, 1, 1);
        for (int rank = 0; rank < grid.size(); rank++) {
            assertThat(grid.rankAt(grid.coordinatesOf(rank))).isEqualTo(rank);
        }
        assertThat(grid.rankAt(0, -1, 0)).isEqualTo(8);
        assertThatThrownBy(() -> grid.rankAt(2, 0, 0)).hasMessage("[2, 0, 0] is outside the grid [2, 3, 4]");
    }

    @Test
    void neighboursWrapOnlyInPeriodicDimensions() {
        assertThat(grid.sources(0)).containsExactly(NO_RANK, 12, 8, 4, NO_RANK, 1);
        assertThat(grid.shift(0, 1, Integer.MAX_VALUE)).isEqualTo(4);
    }

    @Test
    void subGridsKeepTheChosenDimensions() {
        boolean[] keep = {true, false, true};
        assertThat(grid.sub(keep).lengths()).containsExactly(2, 4);
        assertThat(grid.ranksOfSub(keep, 17)).containsExactly(4, 5, 6, 7, 16, 17, 18, 19);
        assertThat(grid.ranksOfSub(new boolean[3], 17)).containsExactly(17);
    }

    @Test
    void shapesAreAsSquareAsPossible() {
        assertThat(Cartesian.shapeFor(72, new int[2])).containsExactly(9, 8);
        assertThat(Cartesian.shapeFor(7, new int[2])).containsExactly(7, 1);
        assertThat(Cartesian.shapeFor(16, new int[3])).containsExactly(4, 2, 2);
        assertThat(Cartesian.shapeFor(6, new int[] {0, 3, 0})).containsExactly(2, 3, 1);
        assertThat(Cartesian.shapeFor(1 << 30, new int[6])).containsOnly(32);
        assertThatThrownBy(() -> Cartesian.shapeFor(7, new int[] {0, 3})).hasMessageContaining("[0, 3]");
    }

    @Test
    void graphsListTheirEdgesRankByRank() {
        Graph graph = new Graph(new int[] {2, 3, 4, 6}, new int[] {1, 3, 0, 3, 0, 2});
        assertThat(graph.sources(0)).containsExactly(1, 3);
        assertThat(graph.destinations(3)).containsExactly(0, 2);
        assertThatThrownBy(() -> new Graph(new int[] {1}, new int[] {5})).hasMessageContaining("rank 5");
        assertThatThrownBy(() -> new Graph(new int[] {3}, new int[] {0})).hasMessageContaining("index 3");
    }
}
