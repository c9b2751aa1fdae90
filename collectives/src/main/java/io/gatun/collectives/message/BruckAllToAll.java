package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/**
 * An all-to-all of small equal blocks in log2(n) rounds. A block that has d ranks to go is kept in place d, and moves on by
 * 2^i in round i if that bit of d is set.
 */
public final class BruckAllToAll implements Algorithm {
    @Override
    public boolean suits(Call call) {
        return call.isUniform();
    }

    @Override
    public void plan(Call call, Schedule schedule) {
        int size = call.size();
        int rank = call.rank();
        Buffer places = schedule.scratchLike(call.send());
        Buffer out = schedule.scratchLike(places);
        Buffer in = schedule.scratchLike(places);
        for (int distance = 0; distance < size; distance++) {
            schedule.copy(call.send().block((rank + distance) % size), places.block(distance));
        }
        for (int bit = 1; bit < size; bit *= 2) {
            int moving = shuffle(schedule, places, out, bit, true);
            schedule.exchange(
                    out.blocks(0, moving), (rank + bit) % size, in.blocks(0, moving), Math.floorMod(rank - bit, size));
            shuffle(schedule, places, in, bit, false);
        }
        for (int distance = 0; distance < size; distance++) {
            schedule.copy(places.block(distance), call.receive().block(Math.floorMod(rank - distance, size)));
        }
    }

    /** Copies the places that have {@code bit} set to or from a message, and returns how many they are. */
    private static int shuffle(Schedule schedule, Buffer places, Buffer message, int bit, boolean outward) {
        int count = 0;
        for (int first = bit; first < places.blockCount(); first += 2 * bit) {
            int length = Math.min(bit, places.blockCount() - first);
            Buffer run = places.blocks(first, first + length);
            Buffer part = message.blocks(count, count + length);
            schedule.copy(outward ? run : part, outward ? part : run);
            count += length;
        }
        return count;
    }
}
