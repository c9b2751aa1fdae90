package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/** A broadcast down a k-nomial {@link Tree}, largest subtrees first. Radix 2 gives the binomial tree. */
public record TreeBroadcast(int radix) implements Algorithm {
    @Override
    public void plan(Call call, Schedule schedule) {
        int size = call.size();
        int place = Tree.place(call, call.root());
        if (place != 0) {
            schedule.receive(call.data(), Tree.parent(call, call.root(), radix));
            schedule.await();
        }
        for (int step = Tree.span(place, size, radix) / radix; step > 0; step /= radix) {
            for (int child = place + step; child < Math.min(size, place + radix * step); child += step) {
                schedule.send(call.data(), Tree.rank(call, call.root(), child));
            }
        }
    }
}
