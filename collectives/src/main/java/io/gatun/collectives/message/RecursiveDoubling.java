package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/** A small allreduce in log2(n) rounds. Partners combine the same operands in the same order, and get the same bits. */
public final class RecursiveDoubling implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        Buffer incoming = schedule.scratch(call.bytes());
        Buffer result = call.receive();
        Buffer partial = Hypercube.enter(call, schedule, incoming, result);
        int corner = Hypercube.ownCorner(call);
        for (int bit = 1; corner != Hypercube.NONE && bit < Hypercube.corners(call); bit *= 2) {
            int partner = Hypercube.rankAt(call, corner ^ bit);
            schedule.exchange(partial, partner, incoming, partner);
            Hypercube.combine(call, schedule, bit, partial, incoming, result);
            partial = result;
        }
        schedule.copy(partial, result);
        Hypercube.leave(call, schedule, result);
    }
}
