package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;

/**
 * Moves each block with one message. It takes any blocks, in one group or between two.
 *
 * @param peersAtOnce how many ranks it talks to at a time; with few, large blocks do not crowd the network
 */
public record Linear(int peersAtOnce) implements Algorithm {
    public Linear() {
        this(Integer.MAX_VALUE);
    }

    @Override
    public void plan(Call call, Schedule schedule) {
        Collective kind = call.kind();
        if (kind.hasRoot() && !call.isRoot()) {
            if (call.isLeaf() && kind.isToRoot()) {
                schedule.send(call.send(), call.root());
            } else if (call.isLeaf()) {
                schedule.receive(call.receive(), call.root());
            }
            return;
        }
        int peers = call.team().peerCount();
        int first = call.team().hasRemote() ? 0 : 1;
        // Each rank starts with its own neighbour, so that no rank is everybody's first.
        for (int start = first, end; start < peers; start = end) {
            end = start + Math.min(peersAtOnce, peers - start);
            schedule.await();
            for (int step = start; step < end && !kind.isFromRoot(); step++) {
                int from = Math.floorMod(call.rank() - step, peers);
                schedule.receive(call.receive().block(from), from);
            }
            for (int step = start; step < end && !kind.isToRoot(); step++) {
                int to = (call.rank() + step) % peers;
                schedule.send(outgoing(call, to), to);
            }
        }
        if (first == 1) {
            keepOwnBlock(call, schedule);
        }
    }

    static Buffer outgoing(Call call, int to) {
        return call.kind().scatters() ? call.send().block(to) : call.send();
    }

    static void keepOwnBlock(Call call, Schedule schedule) {
        Buffer result = call.kind().gathers() ? call.receive().block(call.rank()) : call.receive();
        schedule.copy(outgoing(call, call.rank()), result);
    }
}
