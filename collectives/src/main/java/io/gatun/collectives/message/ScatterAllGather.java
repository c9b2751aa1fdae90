package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/** A large broadcast: the root scatters pieces, and they go round a ring. No rank sends more than twice the data. */
public final class ScatterAllGather implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        Buffer packed = schedule.packed(call.data());
        schedule.copy(call.send(), packed);
        Buffer pieces = packed.split(call.size(), 1);
        int place = Tree.place(call, call.root());
        TreeScatter.descend(call, schedule, pieces, place);
        schedule.await();
        // The root has everything, and its buffer may be read-only, so the ring is open before it.
        for (int step = 0; step < call.size() - 1; step++) {
            if (place != 0) {
                schedule.receive(pieces.block(Math.floorMod(place - step - 1, call.size())), Ring.previous(call));
            }
            if (place != call.size() - 1) {
                schedule.send(pieces.block(Math.floorMod(place - step, call.size())), Ring.next(call));
            }
            schedule.await();
        }
        schedule.copy(packed, call.receive());
    }
}
