package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;
import io.gatun.collectives.Team;

/** The collectives of two groups. What is combined or shared within a group passes through its rank 0. */
public final class BetweenGroups implements Algorithm {
    private final Linear linear = new Linear();

    @Override
    public void plan(Call call, Schedule schedule) {
        Team local = call.team().local();
        switch (call.kind()) {
            case BARRIER -> schedule.barrier(call.team().both());
            case BROADCAST -> broadcast(call, schedule, local);
            case REDUCE -> reduce(call, schedule, local);
            case ALL_REDUCE -> {
                swapSums(call, schedule, local, call.receive());
                schedule.broadcast(local, call.receive(), 0);
            }
            case REDUCE_SCATTER -> {
                Buffer theirs = call.rank() == 0 ? schedule.scratchLike(call.send()) : schedule.absent();
                swapSums(call, schedule, local, theirs);
                ReduceThenScatter.scatter(call, schedule, local, theirs);
            }
            default -> linear.plan(call, schedule);
        }
    }

    private static void broadcast(Call call, Schedule schedule, Team local) {
        if (call.isRoot()) {
            schedule.send(call.send(), 0);
        } else if (call.isLeaf()) {
            if (call.rank() == 0) {
                schedule.receive(call.receive(), call.root());
            }
            schedule.broadcast(local, call.receive(), 0);
        }
    }

    private static void reduce(Call call, Schedule schedule, Team local) {
        if (call.isRoot()) {
            schedule.receive(call.receive(), 0);
        } else if (call.isLeaf()) {
            Buffer sum = sumOfGroup(call, schedule, local);
            if (call.rank() == 0) {
                schedule.send(sum, call.root());
            }
        }
    }

    private static void swapSums(Call call, Schedule schedule, Team local, Buffer theirs) {
        Buffer sum = sumOfGroup(call, schedule, local);
        if (call.rank() == 0) {
            schedule.exchange(sum, 0, theirs, 0);
        }
    }

    private static Buffer sumOfGroup(Call call, Schedule schedule, Team local) {
        Buffer sum = schedule.scratch(call.rank() == 0 ? call.bytes() : 0);
        schedule.reduce(local, call.send(), sum, 0);
        return sum;
    }
}
