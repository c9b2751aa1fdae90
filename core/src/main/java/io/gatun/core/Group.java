package io.gatun.core;

import io.gatun.core.GatunException.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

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
        if (rank < 0 || rank >= size()) {
            throw new GatunException(Kind.RANK, "rank " + rank + " is not in a group of " + size());
        }
        return members.get(rank);
    }

    /** The rank of a process, or {@link #ABSENT}. */
    public int rankOf(ProcessId process) {
        return ranks.getOrDefault(process, ABSENT);
    }

    /** The given ranks, in the given order. */
    public Group include(int... ranks) {
        return new Group(IntStream.of(ranks).mapToObj(this::member).toList());
    }
}
