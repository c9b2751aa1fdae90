package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;
import io.gatun.core.Channel;

/**
 * A reduction among the corners of a hypercube, in log2(n) rounds or twice as many. To fit a power of two, the first ranks
 * pair up, and the odd one of each pair takes the corner of both; so corners keep the order of ranks.
 *
 * @param halving Rabenseifner's reduce or allreduce, in which a corner sends less than twice the vector; else the allreduce
 *     by recursive doubling, for short vectors
 */
public record Hypercube(boolean halving) implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        int rank = call.rank();
        boolean paired = rank < 2 * pairs(call);
        boolean passesBack = paired && (!call.kind().hasRoot() || call.root() == (rank & ~1));
        if (paired && rank % 2 == 0) {
            schedule.send(call.send(), rank + 1);
            schedule.await();
            schedule.receive(call.receive(), passesBack ? rank + 1 : Channel.NO_RANK);
            return;
        }
        Buffer incoming = schedule.scratch(call.bytes());
        Buffer result = call.receive().isAbsent() ? schedule.scratch(call.bytes()) : call.receive();
        if (paired) {
            schedule.receive(incoming, rank - 1);
            schedule.await();
            schedule.reduce(incoming, call.send(), result);
        }
        fold(call, schedule, 1, paired ? result : call.send(), result, incoming);
        schedule.send(result, passesBack ? rank - 1 : Channel.NO_RANK);
    }

    /** Reduces {@code input} over the corners that differ from this one in {@code bit} and above. */
    private void fold(Call call, Schedule schedule, int bit, Buffer input, Buffer result, Buffer incoming) {
        if (bit == corners(call)) {
            schedule.copy(input, result);
            return;
        }
        int corner = cornerFor(call, call.rank());
        int partner = rankAt(call, corner ^ bit);
        int mine = (corner & bit) == 0 ? 0 : 1;
        if (!halving) {
            // Partners combine the same operands in the same order, and get the same bits.
            schedule.exchange(input, partner, incoming, partner);
            schedule.reduce(mine == 0 ? input : incoming, mine == 0 ? incoming : input, result);
            fold(call, schedule, 2 * bit, result, result, incoming);
            return;
        }
        // Partners halve what each is responsible for until every piece is reduced, and then join the halves again.
        Buffer inputs = input.split(2, call.unit());
        Buffer results = result.split(2, call.unit());
        Buffer kept = results.block(mine);
        Buffer theirs = incoming.slice(0, kept.bytes());
        schedule.exchange(inputs.block(1 - mine), partner, theirs, partner);
        schedule.reduce(mine == 0 ? inputs.block(0) : theirs, mine == 0 ? theirs : inputs.block(1), kept);

        fold(call, schedule, 2 * bit, kept, kept, incoming);

        // For a reduce, halves only travel towards the root's corner.
        int away = call.kind().hasRoot() ? (corner ^ cornerFor(call, call.root())) / bit : 0;
        if (away == 0) {
            schedule.receive(results.block(1 - mine), partner);
        }
        if (away == 1 || !call.kind().hasRoot()) {
            schedule.send(kept, partner);
        }
        schedule.await();
    }

    private static int corners(Call call) {
        return Integer.highestOneBit(call.size());
    }

    private static int pairs(Call call) {
        return call.size() - corners(call);
    }

    /** The corner that holds a rank's part. */
    private static int cornerFor(Call call, int rank) {
        return rank < 2 * pairs(call) ? rank / 2 : rank - pairs(call);
    }

    private static int rankAt(Call call, int corner) {
        return corner < pairs(call) ? 2 * corner + 1 : corner + pairs(call);
    }
}
