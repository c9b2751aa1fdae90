package io.gatun.collectives;

import java.util.stream.IntStream;
import org.agrona.collections.Int2IntHashMap;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link Team} is spread over nodes. Nodes count from 0 in the order of their lowest ranks, which lead them. Only
 * for use while planning or running a collective. The thread that does so must not pass it on.
 */
public final class NodeLayout {
    private final Team team;
    private final int[] nodes;
    private final int[] leaders;
    private final boolean blockwise;
    private @Nullable Team nodeTeam;
    private @Nullable Team leaderTeam;

    NodeLayout(Team team) {
        this.team = team;
        nodes = new int[team.size()];
        Int2IntHashMap numbers = new Int2IntHashMap(-1);
        IntArrayList firsts = new IntArrayList();
        boolean inRuns = true;
        for (int rank = 0; rank < nodes.length; rank++) {
            int id = team.nodeOf(rank);
            if (!numbers.containsKey(id)) {
                numbers.put(id, firsts.size());
                firsts.addInt(rank);
            }
            nodes[rank] = numbers.get(id);
            inRuns &= nodes[rank] == firsts.size() - 1;
        }
        leaders = firsts.toIntArray();
        blockwise = inRuns;
    }

    public int nodeCount() {
        return leaders.length;
    }

    public int nodeOf(int rank) {
        return nodes[rank];
    }

    public int leaderOf(int node) {
        return leaders[node];
    }

    /** Whether each node's ranks are consecutive. */
    public boolean isBlockwise() {
        return blockwise;
    }

    /** Whether there are several nodes, and one has several ranks. */
    public boolean hasTwoLevels() {
        return leaders.length > 1 && leaders.length < nodes.length;
    }

    /** A rank's number among those of its node. */
    public int rankInNode(int rank) {
        int below = 0;
        for (int other = leaders[nodes[rank]]; other < rank; other++) {
            below += nodes[other] == nodes[rank] ? 1 : 0;
        }
        return below;
    }

    public boolean isLeader() {
        return leaders[nodes[team.rank()]] == team.rank();
    }

    /** The ranks of this rank's node. */
    public Team node() {
        if (nodeTeam == null) {
            int mine = nodes[team.rank()];
            int[] ranks = IntStream.range(0, nodes.length)
                    .filter(rank -> nodes[rank] == mine)
                    .toArray();
            nodeTeam = team.part(ranks, rankInNode(team.rank()), 0);
        }
        return nodeTeam;
    }

    /** The leaders of all nodes, of which this rank must be one. */
    public Team leaders() {
        if (leaderTeam == null) {
            leaderTeam = team.part(leaders, nodes[team.rank()], 1);
        }
        return leaderTeam;
    }
}
