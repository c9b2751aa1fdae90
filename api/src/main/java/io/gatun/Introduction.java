package io.gatun;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import io.gatun.internal.Texts;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes two groups known to each other. Their leaders swap cards and pass them on. A card is a proposed context, and then
 * the job and rank of each member.
 */
final class Introduction {
    private Introduction() {}

    static Channel meet(Communicator local, int leader, @Nullable Communicator bridge, int remoteLeader, int tag) {
        List<long[]> card = new ArrayList<>();
        int length = Integer.parseInt(Texts.fromRoot(local, leader, () -> {
            card.add(swapCards(local, bridge, remoteLeader, tag));
            return Integer.toString(card.getFirst().length);
        }));
        long[] theirs = card.isEmpty() ? new long[length] : card.getFirst();
        local.broadcast(MemorySegment.ofArray(theirs), leader);
        Group remote = new Group(IntStream.range(0, length / 2)
                .mapToObj(i -> new ProcessId(theirs[2 * i + 1], (int) theirs[2 * i + 2]))
                .toList());
        Group common = remote.intersection(local.group());
        if (common.size() > 0) {
            throw new GatunException(Kind.GROUP, common.member(0) + " is in both groups of an intercommunicator");
        }
        if (Joining.spansJobs(local.group(), remote)) {
            // The two groups' processes may never have heard of each other.
            return new Joining(local, leader, Joining.lineOver(local, bridge, remoteLeader, tag)).join();
        }
        return local.channel().open(theirs[0], local.group(), remote);
    }

    /** Returns the other group's card, with the context that both will use. */
    private static long[] swapCards(Communicator local, @Nullable Communicator bridge, int remoteLeader, int tag) {
        if (bridge == null) {
            throw new GatunException(Kind.ARGUMENT, "the leader needs a communicator that reaches the other leader");
        }
        if (remoteLeader < 0) {
            throw new GatunException(Kind.RANK, "the other leader cannot be rank " + remoteLeader);
        }
        long[] ours = new long[1 + 2 * local.size()];
        ours[0] = local.channel().newContext();
        for (int rank = 0; rank < local.size(); rank++) {
            ours[2 * rank + 1] = local.group().member(rank).job();
            ours[2 * rank + 2] = local.group().member(rank).rank();
        }
        BridgeSwap swap = new BridgeSwap(bridge, remoteLeader, tag, MemorySegment.ofArray(ours), bytes -> {
            if (bytes <= Long.BYTES || bytes % (2 * Long.BYTES) != Long.BYTES) {
                throw new GatunException(
                        Kind.TAG, "tag " + tag + " is in use for other messages from rank " + remoteLeader);
            }
        });
        long[] theirs = MemorySegment.ofArray(swap.runFor(local)).toArray(ValueLayout.JAVA_LONG_UNALIGNED);
        theirs[0] = Math.min(ours[0], theirs[0]);
        return theirs;
    }
}
