package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/** A scatter of equal blocks down a binomial {@link Tree}: each rank gets its subtree's blocks in one message. */
public final class TreeScatter implements Algorithm {
    @Override
    public boolean suits(Call call) {
        return call.isUniform();
    }

    @Override
    public void plan(Call call, Schedule schedule) {
        int place = Tree.place(call, call.root());
        int count = Math.min(call.size() - place, Tree.span(place, call.size(), 2));
        Buffer subtree = schedule.scratch(count * call.bytes()).split(count, 1);
        for (int block = 0; place == 0 && block < count; block++) {
            schedule.copy(call.send().block(Tree.rank(call, call.root(), block)), subtree.block(block));
        }
        descend(call, schedule, subtree, 0);
        schedule.copy(subtree.block(0), call.receive());
    }

    /** Gets this rank's subtree into the packed {@code blocks}, from {@code first} on, and serves its children. */
    static void descend(Call call, Schedule schedule, Buffer blocks, int first) {
        int size = call.size();
        int place = Tree.place(call, call.root());
        int span = Tree.span(place, size, 2);
        int count = Math.min(size - place, span);
        if (place != 0) {
            schedule.receive(blocks.blocks(first, first + count), Tree.parent(call, call.root(), 2));
            schedule.await();
        }
        for (int step = span / 2; step > 0; step /= 2) {
            if (step < count) {
                schedule.send(
                        blocks.blocks(first + step, first + Math.min(count, 2 * step)),
                        Tree.rank(call, call.root(), place + step));
            }
        }
    }
}
