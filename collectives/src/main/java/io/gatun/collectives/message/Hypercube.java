package io.gatun.collectives.message;

import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/**
 * Fits any number of ranks to a power of two. The first ranks pair up, and the odd one of each pair takes the corner of
 * both; so corners keep the order of ranks.
 */
final class Hypercube {
    /** The corner of a rank that has handed its part to the next. */
    static final int NONE = -1;

    private Hypercube() {}

    static int corners(Call call) {
        return Integer.highestOneBit(call.size());
    }

    private static int pairs(Call call) {
        return call.size() - corners(call);
    }

    static boolean isPaired(Call call) {
        return call.rank() < 2 * pairs(call);
    }

    /** The corner that holds a rank's part. */
    static int cornerFor(Call call, int rank) {
        return rank < 2 * pairs(call) ? rank / 2 : rank - pairs(call);
    }

    static int ownCorner(Call call) {
        return isPaired(call) && call.rank() % 2 == 0 ? NONE : cornerFor(call, call.rank());
    }

    static int rankAt(Call call, int corner) {
        return corner < pairs(call) ? 2 * corner + 1 : corner + pairs(call);
    }

    /** Combines the inputs of this rank's pair, if it is in one, and returns what its corner starts with. */
    static Buffer enter(Call call, Schedule schedule, Buffer incoming, Buffer sum) {
        if (!isPaired(call)) {
            return call.send();
        }
        if (ownCorner(call) == NONE) {
            schedule.send(call.send(), call.rank() + 1);
            schedule.await();
        } else {
            schedule.receive(incoming, call.rank() - 1);
            schedule.await();
            schedule.reduce(incoming, call.send(), sum);
        }
        return sum;
    }

    /** Passes the result back within this rank's pair, if the even rank wants it. */
    static void leave(Call call, Schedule schedule, Buffer result) {
        if (isPaired(call) && (!call.kind().hasRoot() || call.root() == (call.rank() & ~1))) {
            if (ownCorner(call) == NONE) {
                schedule.receive(result, call.rank() + 1);
            } else {
                schedule.send(result, call.rank() - 1);
            }
        }
    }

    /** Combines this corner's data with that from across {@code bit}, the lower corner's on the left. */
    static void combine(Call call, Schedule schedule, int bit, Buffer own, Buffer other, Buffer out) {
        boolean lower = (ownCorner(call) & bit) == 0;
        schedule.reduce(lower ? own : other, lower ? other : own, out);
    }
}
