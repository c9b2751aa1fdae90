package io.gatun.internal.groups;

import io.gatun.collectives.BlockingCollectives;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.internal.Interrupts;
import io.gatun.internal.Texts;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Opens the channels of the communicators that are made from one. */
public final class ChannelFactory {
    /** Keys from here on are far from any that a user of {@link Channel#deriveContext} would count to. */
    private static final long FIRST_KEY = 0x6f66_6673_7072_696eL;

    private final BlockingCollectives parent;
    private final Channel channel;
    private long lastKey = FIRST_KEY;
    private @Nullable Channel contexts;

    public ChannelFactory(BlockingCollectives parent, Channel channel) {
        this.parent = parent;
        this.channel = channel;
    }

    /** The communicators that one call makes share no rank, so they can share a context. */
    private long nextContext() {
        return channel.deriveContext(++lastKey);
    }

    private boolean isInter() {
        return channel.remoteGroup().rankOf(channel.self()) == Group.ABSENT;
    }

    public Optional<Channel> split(int color, int key) {
        Group all = everyone();
        int[] choices = gather(all, color, key);
        long context = nextContext();
        Group local = select(channel.group(), all, choices, color);
        Group remote = select(channel.remoteGroup(), all, choices, color);
        return color < 0 || remote.size() == 0 ? Optional.empty() : Optional.of(channel.open(context, local, remote));
    }

    private static Group select(Group side, Group all, int[] choices, int color) {
        int first = all.rankOf(side.member(0));
        return side.include(IntStream.range(0, side.size())
                .filter(rank -> choices[2 * (first + rank)] == color)
                .boxed()
                .sorted(Comparator.comparingInt(rank -> choices[2 * (first + rank) + 1]))
                .mapToInt(Integer::intValue)
                .toArray());
    }

    public Channel node() {
        int node = channel.nodeOf(channel.rank());
        Group ranks = channel.group()
                .include(IntStream.range(0, channel.size())
                        .filter(rank -> channel.nodeOf(rank) == node)
                        .toArray());
        return channel.open(nextContext(), ranks, ranks);
    }

    public Optional<Channel> create(Group members) {
        int rank = rankIn(members);
        if (isInter()) {
            return split(rank == Group.ABSENT ? -1 : 0, rank);
        }
        long context = nextContext();
        return rank == Group.ABSENT ? Optional.empty() : Optional.of(channel.open(context, members, members));
    }

    /** The members have no count of calls in common, so the first of them makes up a context and tells the others. */
    public Optional<Channel> createAmong(Group members, int tag) {
        if (tag < 0) {
            throw new GatunException(Kind.TAG, "tag " + tag + " is negative");
        }
        int rank = rankIn(members);
        if (rank == Group.ABSENT) {
            return Optional.empty();
        }
        long[] context = {channel.newContext()};
        MemorySegment message = MemorySegment.ofArray(context);
        if (rank > 0) {
            int first = members.translate(0, channel.group());
            Interrupts.ignoredBy(() -> contexts().receive(message, 0, 1, Datatype.LONG, first, tag, null));
        }
        for (int other = 1; rank == 0 && other < members.size(); other++) {
            contexts().send(message, 0, 1, Datatype.LONG, members.translate(other, channel.group()), tag);
        }
        return Optional.of(channel.open(context[0], members, members));
    }

    private synchronized Channel contexts() {
        if (contexts == null) {
            contexts = channel.open(channel.deriveContext(FIRST_KEY), channel.group(), channel.group());
            contexts.revokeWith(channel);
        }
        return contexts;
    }

    private int rankIn(Group members) {
        Group outsiders = members.difference(channel.group());
        if (outsiders.size() > 0) {
            throw new GatunException(Kind.GROUP, outsiders.member(0) + " is in the group but not in the communicator");
        }
        return members.rankOf(channel.self());
    }

    public Channel merge(boolean high) {
        Group all = everyone();
        Group both = select(all, all, gather(all, 0, high ? 1 : 0), 0);
        return channel.open(nextContext(), both, both);
    }

    /** The other group of an intercommunicator, and the context that both will use. */
    public record Remote(Group group, long context) {}

    /** The leaders swap proposals and pass them on. One is a context, and then the job and rank of each member. */
    public Remote findRemote(int leader, @Nullable Channel bridge, int remoteLeader, int tag) {
        List<long[]> received = new ArrayList<>();
        int length = Integer.parseInt(new Texts(channel, parent).fromRoot(leader, () -> {
            received.add(swapProposals(bridge, remoteLeader, tag));
            return Integer.toString(received.getFirst().length);
        }));
        long[] theirs = received.isEmpty() ? new long[length] : received.getFirst();
        parent.broadcast(MemorySegment.ofArray(theirs), leader);
        Group remote = new Group(IntStream.range(0, length / 2)
                .mapToObj(i -> new ProcessId(theirs[2 * i + 1], (int) theirs[2 * i + 2]))
                .toList());
        Group common = remote.intersection(channel.group());
        if (common.size() > 0) {
            throw new GatunException(Kind.GROUP, common.member(0) + " is in both groups of an intercommunicator");
        }
        return new Remote(remote, theirs[0]);
    }

    /** Returns the other group's proposal, with the context that both will use. */
    private long[] swapProposals(@Nullable Channel bridge, int remoteLeader, int tag) {
        if (bridge == null) {
            throw new GatunException(Kind.ARGUMENT, "the leader needs a communicator that reaches the other leader");
        }
        if (remoteLeader < 0) {
            throw new GatunException(Kind.RANK, "the other leader cannot be rank " + remoteLeader);
        }
        long[] ours = new long[1 + 2 * channel.size()];
        ours[0] = channel.newContext();
        for (int rank = 0; rank < channel.size(); rank++) {
            ours[2 * rank + 1] = channel.group().member(rank).job();
            ours[2 * rank + 2] = channel.group().member(rank).rank();
        }
        LeaderExchange swap = new LeaderExchange(bridge, remoteLeader, tag, MemorySegment.ofArray(ours), bytes -> {
            if (bytes <= Long.BYTES || bytes % (2 * Long.BYTES) != Long.BYTES) {
                throw new GatunException(
                        Kind.TAG, "tag " + tag + " is in use for other messages from rank " + remoteLeader);
            }
        });
        long[] theirs = MemorySegment.ofArray(swap.runFor(channel)).toArray(ValueLayout.JAVA_LONG_UNALIGNED);
        theirs[0] = Math.min(ours[0], theirs[0]);
        return theirs;
    }

    /** The ranks of both groups, in an order that all agree on. */
    private Group everyone() {
        return channel.group().unionInAgreedOrder(channel.remoteGroup());
    }

    /** Everyone's colour and key. It uses the parent's own collectives, and so fails and is refused as they are. */
    private int[] gather(Group all, int color, int key) {
        MemorySegment choices = MemorySegment.ofArray(new int[2 * all.size()]);
        parent.allGather(MemorySegment.ofArray(new int[] {color, key}), partOf(channel.remoteGroup(), all, choices));
        if (isInter()) {
            // Each group has the other's now, and hands them back. All its ranks pass the same, which MAX leaves as it
            // is.
            MemorySegment returned = MemorySegment.ofArray(new int[2 * all.size()]);
            parent.allReduce(choices, returned, Datatype.INT, Op.MAX);
            partOf(channel.group(), all, choices).copyFrom(partOf(channel.group(), all, returned));
        }
        return choices.toArray(ValueLayout.JAVA_INT);
    }

    private static MemorySegment partOf(Group side, Group all, MemorySegment choices) {
        long choice = 2L * Integer.BYTES;
        return choices.asSlice(choice * all.rankOf(side.member(0)), choice * side.size());
    }

    public synchronized void close() {
        if (contexts != null) {
            contexts.close();
        }
    }
}
