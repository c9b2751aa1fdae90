package io.gatun.collectives.direct;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.collectives.message.ChainScan;
import io.gatun.collectives.message.Dissemination;
import io.gatun.collectives.message.Linear;
import io.gatun.collectives.message.Neighborhood;
import io.gatun.collectives.message.TreeBroadcast;

/**
 * The direct collectives of a team that has no shared memory, by messages. Reductions pass from rank 0 upwards, as on a
 * {@link Board}, so a shortage does not change their bits.
 */
final class WithoutBoard implements Algorithm {
    private final Algorithm barrier = new Dissemination();
    private final Algorithm broadcast = new TreeBroadcast(2);
    private final Algorithm scan = new ChainScan();
    private final Algorithm amongNeighbors = new Neighborhood();
    private final Algorithm linear = new Linear();

    @Override
    public void plan(Call call, Schedule schedule) {
        switch (call.kind()) {
            case BARRIER -> barrier.plan(call, schedule);
            case BROADCAST -> broadcast.plan(call, schedule);
            case SCAN, EXCLUSIVE_SCAN -> scan.plan(call, schedule);
            case REDUCE, ALL_REDUCE, REDUCE_SCATTER -> deliver(call, schedule, foldUpwards(call, schedule));
            default -> (call.kind().isAmongNeighbors() ? amongNeighbors : linear).plan(call, schedule);
        }
    }

    /** Returns the result at the last rank, and an absent buffer elsewhere. */
    private static Buffer foldUpwards(Call call, Schedule schedule) {
        Buffer folded = call.send();
        if (call.rank() > 0) {
            folded = schedule.scratchLike(call.send());
            schedule.receive(folded, call.rank() - 1);
            schedule.await();
            schedule.reduce(folded, call.send(), folded);
        }
        if (call.rank() == call.size() - 1) {
            return folded;
        }
        schedule.send(folded, call.rank() + 1);
        schedule.await();
        return schedule.absent();
    }

    private static void deliver(Call call, Schedule schedule, Buffer result) {
        int last = call.size() - 1;
        if (call.kind() == Collective.REDUCE_SCATTER) {
            long blockBytes = call.isUniform() ? call.receive().bytes() : 0;
            schedule.call(Collective.SCATTER, call.team(), result, call.receive(), last, blockBytes, call.isUniform());
        } else if (call.kind() == Collective.ALL_REDUCE) {
            schedule.copy(result, call.receive());
            schedule.broadcast(call.team(), call.receive(), last);
        } else if (call.root() == last) {
            schedule.copy(result, call.receive());
        } else if (call.rank() == last) {
            schedule.send(result, call.root());
        } else if (call.isRoot()) {
            schedule.receive(call.receive(), last);
        }
    }
}
