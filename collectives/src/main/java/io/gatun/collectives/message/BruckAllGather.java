package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/** A small allgather in log2(n) rounds at any n: each rank doubles a run of blocks that starts with its own. */
public final class BruckAllGather implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        int size = call.size();
        int rank = call.rank();
        Buffer result = call.receive();
        Buffer run = schedule.scratch(result.bytes());
        schedule.copy(call.send(), run.slice(0, length(call, 1)));
        for (int have = 1; have < size; have *= 2) {
            int more = Math.min(have, size - have);
            long end = length(call, have);
            schedule.exchange(
                    run.slice(0, length(call, more)),
                    Math.floorMod(rank - have, size),
                    run.slice(end, length(call, have + more) - end),
                    (rank + have) % size);
        }
        Buffer packed = schedule.packed(result);
        long upper = length(call, size - rank);
        schedule.copy(run.slice(0, upper), packed.blocks(rank, size));
        schedule.copy(run.slice(upper, result.bytes() - upper), packed.blocks(0, rank));
        if (!result.isPacked()) {
            schedule.copy(packed, result);
        }
    }

    /** The bytes of {@code count} blocks from this rank's on, wrapping round. */
    private static long length(Call call, int count) {
        Buffer result = call.receive();
        int end = call.rank() + count;
        long reach =
                end <= call.size() ? result.positionOf(end) : result.bytes() + result.positionOf(end - call.size());
        return reach - result.positionOf(call.rank());
    }
}
