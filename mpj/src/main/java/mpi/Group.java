package mpi;

import static mpi.MPIException.ifNull;
import static mpi.MPIException.wrapping;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An ordered set of processes. Immutable, and no method communicates. */
public final class Group {
    /** The {@link #code} of a group without members. */
    public static final int EMPTY = 3;

    /** {@link #EMPTY}, or -1. */
    public final int code;

    private final io.gatun.core.@Nullable Group members;

    /** Without members, the null group. */
    Group(io.gatun.core.@Nullable Group members) {
        this.members = members;
        code = members != null && members.size() == 0 ? EMPTY : MPI.UNDEFINED;
    }

    static Group empty() {
        return new Group(new io.gatun.core.Group(List.of()));
    }

    static io.gatun.core.Group members(Group group) {
        return ifNull(ifNull(group, "the group").members, "the group");
    }

    /** Programs compare an empty result with the constant. */
    private static Group of(io.gatun.core.Group members) {
        return members.size() == 0 ? MPI.GROUP_EMPTY : new Group(members);
    }

    public int Size() {
        return members == null ? MPI.UNDEFINED : members.size();
    }

    /** This process's rank in the group, or {@link MPI#UNDEFINED}. */
    public int Rank() {
        return members(this).rankOf(Job.identity());
    }

    /** The ranks in {@code group2} of processes of {@code group1}; {@link MPI#UNDEFINED} for those that it lacks. */
    public static int[] Translate_ranks(Group group1, int[] ranks1, Group group2) {
        return wrapping(() -> Arrays.stream(ifNull(ranks1, "the array of ranks"))
                .map(rank -> rank == MPI.PROC_NULL ? rank : members(group1).translate(rank, members(group2)))
                .toArray());
    }

    /** {@link MPI#IDENT}, {@link MPI#SIMILAR} or {@link MPI#UNEQUAL}. */
    public static int Compare(Group group1, Group group2) {
        if (ifNull(group1, "the group").members == null || ifNull(group2, "the group").members == null) {
            return MPI.UNEQUAL;
        }
        return compare(members(group1), members(group2));
    }

    static int compare(io.gatun.core.Group one, io.gatun.core.Group other) {
        return !one.hasSameMembers(other) ? MPI.UNEQUAL : one.equals(other) ? MPI.IDENT : MPI.SIMILAR;
    }

    public static Group Union(Group group1, Group group2) {
        return of(members(group1).union(members(group2)));
    }

    public static Group Intersection(Group group1, Group group2) {
        return of(members(group1).intersection(members(group2)));
    }

    public static Group Difference(Group group1, Group group2) {
        return of(members(group1).difference(members(group2)));
    }

    public Group Incl(int[] ranks) {
        return wrapping(() -> of(members(this).include(ifNull(ranks, "the array of ranks"))));
    }

    public Group Excl(int[] ranks) {
        return Difference(this, Incl(ranks));
    }

    /** Each range is a first rank, a last rank and a stride. */
    public Group Range_incl(int[][] ranges) {
        return Incl(wrapping(() -> members(this).ranksIn(ifNull(ranges, "the array of ranges"))));
    }

    public Group Range_excl(int[][] ranges) {
        return Difference(this, Range_incl(ranges));
    }

    /** Does nothing: the collector frees a group. */
    public void free() {}

    /** As {@link #free()}. */
    @Override
    @SuppressWarnings({"removal", "Finalize"}) // Programs call it, and the JVM ignores an empty one.
    public void finalize() {}
}
