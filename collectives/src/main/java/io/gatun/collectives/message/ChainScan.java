package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;

/** Both scans for few ranks: each waits for the one before it. No rank sends more than once. */
public final class ChainScan implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        boolean inclusive = call.kind() == Collective.SCAN;
        boolean last = call.rank() == call.size() - 1;
        if (call.rank() == 0) {
            if (!last) {
                schedule.send(call.send(), 1);
            }
            schedule.copy(call.send(), call.receive());
            return;
        }
        boolean direct = !inclusive && !call.send().startsWith(call.receive());
        Buffer below = direct ? call.receive() : schedule.scratch(call.bytes());
        schedule.receive(below, call.rank() - 1);
        schedule.await();
        if (inclusive || !last) {
            Buffer prefix = inclusive ? call.receive() : schedule.scratch(call.bytes());
            schedule.reduce(below, call.send(), prefix);
            if (!last) {
                schedule.send(prefix, call.rank() + 1);
            }
        }
        if (!inclusive) {
            schedule.copy(below, call.receive());
        }
    }
}
