package io.gatun.core;

import io.gatun.core.GatunException.Kind;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** An ordered set of processes; a process's rank is its position. Immutable. */
public final class Group {
    /** The rank of a process that is not in the group. */
    public static final int ABSENT = -1;

    private final List<ProcessId> members;
    private final Map<ProcessId, Integer> ranks;

    public Group(List<ProcessId> members) {
        this.members = List.copyOf(members);
        ranks = HashMap.newHashMap(members.size());
        for (ProcessId member : this.members) {
            if (ranks.putIfAbsent(member, ranks.size()) != null) {
                throw new GatunException(Kind.RANK, member + " is in the group twice");
            }
        }
    }

    /** All ranks of a job. */
    public static Group ofJob(long job, int size) {
        return new Group(IntStream.range(0, size)
                .mapToObj(rank -> new ProcessId(job, rank))
                .toList());
    }

    public int size() {
        return members.size();
    }

    public List<ProcessId> members() {
        return members;
    }

    public ProcessId member(int rank) {
        return members.get(checkRank(rank));
    }

    private int checkRank(int rank) {
        if (rank < 0 || rank >= size()) {
            throw new GatunException(Kind.RANK, "rank " + rank + " is not in a group of " + size());
        }
        return rank;
    }

    /** The rank of a process, or {@link #ABSENT}. */
    public int rankOf(ProcessId process) {
        return ranks.getOrDefault(process, ABSENT);
    }

    /** The given ranks, in the given order. */
    public Group include(int... ranks) {
        return new Group(IntStream.of(ranks).mapToObj(this::member).toList());
    }

    /** All but the given ranks, in their present order. */
    public Group exclude(int... ranks) {
        return difference(include(ranks));
    }

    /** The ranks that triples of first, last and stride name, for {@link #include} or {@link #exclude}. */
    public int[] ranksIn(int[][] ranges) {
        IntStream.Builder named = IntStream.builder();
        for (int[] range : ranges) {
            if (range.length != 3 || range[2] == 0 || ((long) range[1] - range[0]) * range[2] < 0) {
                throw new GatunException(
                        Kind.ARGUMENT,
                        Arrays.toString(range) + " is not a first rank, a last rank and a stride that leads there");
            }
            long steps = ((long) range[1] - range[0]) / range[2];
            for (int step = 0; step <= steps; step++) {
                named.add(checkRank(range[0] + step * range[2]));
            }
        }
        return named.build().toArray();
    }

    /** This group's members, and then those of the other that it lacks. */
    public Group union(Group other) {
        return new Group(Stream.concat(members.stream(), other.members.stream())
                .distinct()
                .toList());
    }

    /** The {@link #union} of two groups that are equal or disjoint, in the same order whichever of them is asked. */
    public Group unionInAgreedOrder(Group other) {
        return member(0).compareTo(other.member(0)) <= 0 ? union(other) : other.union(this);
    }

    /** The members that the other group has too, in this group's order. */
    public Group intersection(Group other) {
        return new Group(members.stream().filter(other.ranks::containsKey).toList());
    }

    /** The members that the other group lacks, in this group's order. */
    public Group difference(Group other) {
        return new Group(members.stream()
                .filter(member -> !other.ranks.containsKey(member))
                .toList());
    }

    /** The rank in {@code other} of this group's {@code rank}, or {@link #ABSENT}. */
    public int translate(int rank, Group other) {
        return other.rankOf(member(rank));
    }

    /** Whether both groups have the same members, in any order. */
    public boolean hasSameMembers(Group other) {
        return ranks.keySet().equals(other.ranks.keySet());
    }

    /** Groups are equal if they have the same members in the same order. */
    @Override
    public boolean equals(Object other) {
        return other instanceof Group group && members.equals(group.members);
    }

    @Override
    public int hashCode() {
        return members.hashCode();
    }

    @Override
    public String toString() {
        return members.toString();
    }
}
