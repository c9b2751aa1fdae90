package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/** A gather of equal blocks up a binomial {@link Tree}: each rank passes on its subtree's blocks in one message. */
public final class TreeGather implements Algorithm {
    @Override
    public boolean suits(Call call) {
        return call.isUniform();
    }

    @Override
    public void plan(Call call, Schedule schedule) {
        int size = call.size();
        int place = Tree.place(call, call.root());
        int count = Math.min(size - place, Tree.span(place, size, 2));
        Buffer subtree = schedule.scratch(count * call.bytes()).split(count, 1);
        schedule.copy(call.send(), subtree.block(0));
        for (int step = 1; step < count; step *= 2) {
            schedule.receive(
                    subtree.blocks(step, Math.min(count, 2 * step)), Tree.rank(call, call.root(), place + step));
        }
        schedule.await();
        if (place != 0) {
            schedule.send(subtree, Tree.parent(call, call.root(), 2));
            return;
        }
        for (int block = 0; block < size; block++) {
            schedule.copy(subtree.block(block), call.receive().block(Tree.rank(call, call.root(), block)));
        }
    }
}
