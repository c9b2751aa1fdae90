package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/** An all-to-all in which a rank talks to few others at a time, so that large blocks do not crowd the network. */
public final class Pairwise implements Algorithm {
    private static final int PEERS_AT_ONCE = 4;

    @Override
    public void plan(Call call, Schedule schedule) {
        Linear.keepOwnBlock(call, schedule);
        for (int step = 1; step < call.size(); step++) {
            int to = (call.rank() + step) % call.size();
            int from = Math.floorMod(call.rank() - step, call.size());
            schedule.receive(call.receive().block(from), from);
            schedule.send(call.send().block(to), to);
            if (step % PEERS_AT_ONCE == 0) {
                schedule.await();
            }
        }
    }
}
