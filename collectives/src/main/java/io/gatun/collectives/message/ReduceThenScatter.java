package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.collectives.Team;

/** A reduce-scatter for small data or an ordered operation: rank 0 gets the whole result and hands it out. */
public final class ReduceThenScatter implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        Buffer whole = call.rank() == 0 ? schedule.scratchLike(call.send()) : schedule.absent();
        schedule.reduce(call.team(), call.send(), whole, 0);
        scatter(call, schedule, call.team(), whole);
    }

    static void scatter(Call call, Schedule schedule, Team team, Buffer whole) {
        long blockBytes = call.isUniform() ? call.receive().bytes() : 0;
        schedule.call(Collective.SCATTER, team, whole, call.receive(), 0, blockBytes, call.isUniform());
    }
}
