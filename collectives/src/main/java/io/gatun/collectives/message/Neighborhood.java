package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Call;
import io.gatun.collectives.Neighbors;
import io.gatun.collectives.Schedule;

/** The neighbourhood collectives: one message along each edge. */
public final class Neighborhood implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        Neighbors neighbors = call.neighbors();
        for (int block = 0; block < neighbors.sourceCount(); block++) {
            schedule.receive(call.receive().block(block), neighbors.source(block));
        }
        for (int turn = 0; turn < neighbors.destinationCount(); turn++) {
            int block = neighbors.blockToSend(turn);
            schedule.send(Linear.outgoing(call, block), neighbors.destination(block));
        }
    }
}
