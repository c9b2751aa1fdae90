package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/**
 * A large reduce or allreduce in 2 log2(n) rounds: partners halve what each is responsible for until every piece is
 * reduced, and then put the halves together again. A corner sends less than twice the vector.
 */
public final class Rabenseifner implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        boolean works = Hypercube.ownCorner(call) != Hypercube.NONE;
        Buffer incoming = schedule.scratch(works ? call.bytes() : 0);
        Buffer result = works && call.receive().isAbsent() ? schedule.scratch(call.bytes()) : call.receive();
        Buffer input = Hypercube.enter(call, schedule, incoming, result);
        if (works) {
            halve(call, schedule, 1, input, result, incoming);
        }
        Hypercube.leave(call, schedule, result);
    }

    /** Reduces {@code input} over the corners that differ from this one in {@code bit} and above. */
    private static void halve(Call call, Schedule schedule, int bit, Buffer input, Buffer result, Buffer incoming) {
        if (bit == Hypercube.corners(call)) {
            schedule.copy(input, result);
            return;
        }
        int corner = Hypercube.ownCorner(call);
        int partner = Hypercube.rankAt(call, corner ^ bit);
        int mine = (corner & bit) == 0 ? 0 : 1;
        Buffer inputs = input.split(2, call.unit());
        Buffer results = result.split(2, call.unit());
        Buffer kept = results.block(mine);
        Buffer theirs = incoming.slice(0, kept.bytes());
        schedule.exchange(inputs.block(1 - mine), partner, theirs, partner);
        Hypercube.combine(call, schedule, bit, inputs.block(mine), theirs, kept);

        halve(call, schedule, 2 * bit, kept, kept, incoming);

        // For a reduce, halves only travel towards the root's corner.
        int away = call.kind().hasRoot() ? (corner ^ Hypercube.cornerFor(call, call.root())) / bit : 0;
        if (away == 0) {
            schedule.receive(results.block(1 - mine), partner);
        }
        if (away == 1 || !call.kind().hasRoot()) {
            schedule.send(kept, partner);
        }
        schedule.await();
    }
}
