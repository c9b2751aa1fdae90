package mpi;

import static mpi.Errors.WORLD;

import io.gatun.facade.Arguments;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An ordered set of processes. No method communicates, and any thread may call them. */
public final class Group implements Freeable {
    private io.gatun.core.@Nullable Group members;

    Group(io.gatun.core.Group members) {
        this.members = members;
    }

    static io.gatun.core.Group members(@Nullable Group group) {
        return Failure.required(group == null ? null : group.members, MPI.ERR_GROUP, "the group");
    }

    static int compare(io.gatun.core.Group first, io.gatun.core.Group second) {
        if (first.equals(second)) {
            return MPI.IDENT;
        }
        return first.hasSameMembers(second) ? MPI.SIMILAR : MPI.UNEQUAL;
    }

    public int getSize() throws MPIException {
        return WORLD.call(() -> members(this).size());
    }

    /** This process's rank in the group, or {@link MPI#UNDEFINED}. */
    public int getRank() throws MPIException {
        return WORLD.call(() ->
                orUndefined(members(this).rankOf(Job.gatun().world().channel().self())));
    }

    @Override
    public void free() throws MPIException {
        Job.checkRunning();
        if (!equals(MPI.GROUP_EMPTY)) {
            members = null;
        }
    }

    public boolean isNull() {
        return members == null;
    }

    /** The ranks in {@code group2} of processes of {@code group1}; {@link MPI#UNDEFINED} for those that it lacks. */
    public static int[] translateRanks(Group group1, int[] ranks1, Group group2) throws MPIException {
        return WORLD.call(() -> Arrays.stream(ranks(ranks1))
                .map(rank -> rank == MPI.PROC_NULL
                        ? rank
                        : orUndefined(members(group1).translate(rank, members(group2))))
                .toArray());
    }

    /** {@link MPI#IDENT}, {@link MPI#SIMILAR} or {@link MPI#UNEQUAL}. */
    public static int compare(Group group1, Group group2) throws MPIException {
        return WORLD.call(() -> compare(members(group1), members(group2)));
    }

    public static Group union(Group group1, Group group2) throws MPIException {
        return of(() -> members(group1).union(members(group2)));
    }

    public static Group intersection(Group group1, Group group2) throws MPIException {
        return of(() -> members(group1).intersection(members(group2)));
    }

    public static Group difference(Group group1, Group group2) throws MPIException {
        return of(() -> members(group1).difference(members(group2)));
    }

    public Group incl(int[] ranks) throws MPIException {
        return of(() -> members(this).include(ranks(ranks)));
    }

    public Group excl(int[] ranks) throws MPIException {
        return of(() -> members(this).exclude(ranks(ranks)));
    }

    /** Each range is a first rank, a last rank and a stride. */
    public Group rangeIncl(int[][] ranges) throws MPIException {
        return incl(ranksIn(ranges));
    }

    public Group rangeExcl(int[][] ranges) throws MPIException {
        return excl(ranksIn(ranges));
    }

    private int[] ranksIn(int[][] ranges) throws MPIException {
        return WORLD.call(() -> members(this).ranksIn(Arguments.given(ranges, "ranges")));
    }

    private static Group of(Supplier<io.gatun.core.Group> members) throws MPIException {
        return new Group(WORLD.call(members));
    }

    private static int[] ranks(int[] ranks) {
        return Arguments.given(ranks, "ranks");
    }

    private static int orUndefined(int rank) {
        return rank == io.gatun.core.Group.ABSENT ? MPI.UNDEFINED : rank;
    }
}
