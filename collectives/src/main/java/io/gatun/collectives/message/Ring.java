package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.core.Channel;

/**
 * For large data: in each of n - 1 steps a rank passes a block to the next. It talks to two ranks only, and sends the least
 * that is possible. An allreduce is a reduce-scatter and then an allgather, and a broadcast a scatter and then an allgather.
 */
public final class Ring implements Algorithm {
    @Override
    public boolean suits(Call call) {
        return !call.kind().reduces() || call.op().isCommutative();
    }

    @Override
    public void plan(Call call, Schedule schedule) {
        if (call.kind() == Collective.ALL_GATHER) {
            Linear.keepOwnBlock(call, schedule);
            circulate(call, schedule, call.receive(), call.rank(), next(call), previous(call));
        } else if (call.kind() == Collective.BROADCAST) {
            broadcast(call, schedule);
        } else if (call.kind() == Collective.REDUCE_SCATTER) {
            accumulate(call, schedule, call.send(), call.receive());
        } else {
            Buffer result = call.receive().split(call.size(), call.unit());
            accumulate(call, schedule, call.send().split(call.size(), call.unit()), result.block(call.rank()));
            circulate(call, schedule, result, call.rank(), next(call), previous(call));
        }
    }

    private static void broadcast(Call call, Schedule schedule) {
        Buffer packed = schedule.packed(call.data());
        schedule.copy(call.send(), packed);
        Buffer pieces = packed.split(call.size(), 1);
        int place = Tree.place(call, call.root());
        Tree.descend(call, schedule, pieces, place);
        schedule.await();
        // The root has everything, and its buffer may be read-only, so the ring is open before it.
        int to = next(call) == call.root() ? Channel.NO_RANK : next(call);
        circulate(call, schedule, pieces, place, to, call.isRoot() ? Channel.NO_RANK : previous(call));
        schedule.copy(packed, call.receive());
    }

    private static void circulate(Call call, Schedule schedule, Buffer blocks, int own, int to, int from) {
        for (int step = 0; step < call.size() - 1; step++) {
            Buffer out = blocks.block(Math.floorMod(own - step, call.size()));
            schedule.exchange(out, to, blocks.block(Math.floorMod(own - step - 1, call.size())), from);
        }
    }

    /** Each block starts at the rank after its owner, and collects every rank's part on its way round. */
    private static void accumulate(Call call, Schedule schedule, Buffer input, Buffer result) {
        long longest = 0;
        for (int block = 0; block < call.size(); block++) {
            longest = Math.max(longest, input.bytesOf(block));
        }
        Buffer spaces = schedule.scratch(Math.min(2, call.size() - 1) * longest);
        Buffer partial = input.block(previous(call));
        for (int step = 0; step < call.size() - 1; step++) {
            Buffer own = input.block(behind(call, step + 2));
            Buffer incoming = spaces.slice(step % 2 * longest, own.bytes());
            schedule.exchange(partial, next(call), incoming, previous(call));
            partial = step == call.size() - 2 ? result : incoming;
            schedule.reduce(incoming, own, partial);
        }
        schedule.copy(partial, result);
    }

    private static int behind(Call call, int distance) {
        return Math.floorMod(call.rank() - distance, call.size());
    }

    private static int previous(Call call) {
        return behind(call, 1);
    }

    private static int next(Call call) {
        return behind(call, -1);
    }
}
