package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;

/** Both scans in log2(n) rounds: after each, a rank holds the combination of twice as many ranks up to itself. */
public final class DoublingScan implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        int rank = call.rank();
        boolean inclusive = call.kind() == Collective.SCAN;
        Buffer incoming = schedule.scratch(call.bytes());
        Buffer sum = inclusive ? call.receive() : schedule.scratch(call.bytes());
        Buffer partial = call.send();
        for (int distance = 1; distance < call.size(); distance *= 2) {
            if (rank + distance < call.size()) {
                schedule.send(partial, rank + distance);
            }
            if (rank < distance) {
                continue;
            }
            schedule.receive(incoming, rank - distance);
            schedule.await();
            schedule.reduce(incoming, partial, sum);
            partial = sum;
            if (!inclusive && distance == 1) {
                schedule.copy(incoming, call.receive());
            } else if (!inclusive) {
                schedule.reduce(incoming, call.receive(), call.receive());
            }
        }
        if (inclusive) {
            schedule.copy(partial, call.receive());
        }
    }
}
