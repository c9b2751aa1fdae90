package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/** A reduce up a k-nomial {@link Tree}. For an ordered operation the tree grows from rank 0, which tells the root. */
public final class TreeReduce implements Algorithm {
    private final int radix;

    public TreeReduce(int radix) {
        this.radix = radix;
    }

    @Override
    public void plan(Call call, Schedule schedule) {
        int size = call.size();
        int top = call.op().isCommutative() ? call.root() : 0;
        int place = Tree.place(call, top);
        int end = Math.min(size, place + Tree.span(place, size, radix));
        Buffer partial = call.send();
        if (place + 1 < end) {
            Buffer sum = call.isRoot() ? call.receive() : schedule.scratch(call.bytes());
            Buffer incoming = schedule.scratch(call.bytes());
            for (int step = 1; place + step < end; step *= radix) {
                for (int child = place + step; child < Math.min(end, place + radix * step); child += step) {
                    // The first child's part can land where the sum will be, which saves a stream of memory.
                    Buffer part = partial.startsWith(sum) ? incoming : sum;
                    schedule.receive(part, Tree.rank(call, top, child));
                    schedule.await();
                    schedule.reduce(partial, part, sum);
                    partial = sum;
                }
            }
        }
        if (place == 0 && call.isRoot()) {
            schedule.copy(partial, call.receive());
            return;
        }
        schedule.send(partial, place == 0 ? call.root() : Tree.parent(call, top, radix));
        if (call.isRoot()) {
            schedule.await();
            schedule.receive(call.receive(), top);
        }
    }
}
