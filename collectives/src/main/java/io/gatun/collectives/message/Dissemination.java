package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/** A barrier in log2(n) rounds: after each, a rank has heard, directly or not, from twice as many. */
public final class Dissemination implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        int size = call.size();
        for (int distance = 1; distance < size; distance *= 2) {
            schedule.exchange(
                    schedule.absent(),
                    (call.rank() + distance) % size,
                    schedule.absent(),
                    Math.floorMod(call.rank() - distance, size));
        }
    }
}
