package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;

/**
 * The k-nomial tree over places 0 to n - 1, with its root at 0. The subtree of a place is the {@link #span} places from
 * it on, so subtrees keep the order of ranks. The children of a place are {@code j * radix^i} above it.
 *
 * @param radix 2 gives the binomial tree, which gathers and scatters always use
 */
public record Tree(int radix) implements Algorithm {
    @Override
    public boolean suits(Call call) {
        return call.isUniform() || call.kind().reduces();
    }

    @Override
    public void plan(Call call, Schedule schedule) {
        switch (call.kind()) {
            case GATHER -> gather(call, schedule);
            case SCATTER -> scatter(call, schedule);
            default -> reduce(call, schedule);
        }
    }

    /** Each rank passes on its subtree's blocks in one message. */
    private static void gather(Call call, Schedule schedule) {
        int size = call.size();
        int place = place(call, call.root());
        int count = Math.min(size - place, span(place, size, 2));
        Buffer subtree = schedule.scratch(count * call.bytes()).split(count, 1);
        schedule.copy(call.send(), subtree.block(0));
        for (int step = 1; step < count; step *= 2) {
            schedule.receive(subtree.blocks(step, Math.min(count, 2 * step)), rank(call, call.root(), place + step));
        }
        schedule.await();
        if (place != 0) {
            schedule.send(subtree, parent(call, call.root(), 2));
            return;
        }
        for (int block = 0; block < size; block++) {
            schedule.copy(subtree.block(block), call.receive().block(rank(call, call.root(), block)));
        }
    }

    private static void scatter(Call call, Schedule schedule) {
        int place = place(call, call.root());
        int count = Math.min(call.size() - place, span(place, call.size(), 2));
        Buffer subtree = schedule.scratch(count * call.bytes()).split(count, 1);
        for (int block = 0; place == 0 && block < count; block++) {
            schedule.copy(call.send().block(rank(call, call.root(), block)), subtree.block(block));
        }
        descend(call, schedule, subtree, 0);
        schedule.copy(subtree.block(0), call.receive());
    }

    /** Gets this rank's subtree into the packed {@code blocks}, from {@code first} on, and serves its children. */
    static void descend(Call call, Schedule schedule, Buffer blocks, int first) {
        int size = call.size();
        int place = place(call, call.root());
        int span = span(place, size, 2);
        int count = Math.min(size - place, span);
        if (place != 0) {
            schedule.receive(blocks.blocks(first, first + count), parent(call, call.root(), 2));
            schedule.await();
        }
        for (int step = span / 2; step > 0; step /= 2) {
            if (step < count) {
                schedule.send(
                        blocks.blocks(first + step, first + Math.min(count, 2 * step)),
                        rank(call, call.root(), place + step));
            }
        }
    }

    /** For an ordered operation the tree grows from rank 0, which tells the root. */
    private void reduce(Call call, Schedule schedule) {
        int size = call.size();
        int top = call.op().isCommutative() ? call.root() : 0;
        int place = place(call, top);
        int end = Math.min(size, place + span(place, size, radix));
        Buffer partial = call.send();
        if (place + 1 < end) {
            Buffer sum = call.isRoot() ? call.receive() : schedule.scratch(call.bytes());
            Buffer incoming = schedule.scratch(call.bytes());
            for (int step = 1; place + step < end; step *= radix) {
                for (int child = place + step; child < Math.min(end, place + radix * step); child += step) {
                    // The first child's part can land where the sum will be, which saves a stream of memory.
                    Buffer part = partial.startsWith(sum) ? incoming : sum;
                    schedule.receive(part, rank(call, top, child));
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
        schedule.send(partial, place == 0 ? call.root() : parent(call, top, radix));
        if (call.isRoot()) {
            schedule.await();
            schedule.receive(call.receive(), top);
        }
    }

    /** A power of the radix; the subtree is cut short at the last place. */
    static int span(int place, int size, int radix) {
        int span = 1;
        while (span < size && place % (span * radix) == 0) {
            span *= radix;
        }
        return span;
    }

    /** The rank of this rank's parent. */
    static int parent(Call call, int root, int radix) {
        int place = place(call, root);
        return rank(call, root, place - place % (span(place, call.size(), radix) * radix));
    }

    /** This rank's place in a tree whose root is the rank {@code root}. */
    static int place(Call call, int root) {
        return Math.floorMod(call.rank() - root, call.size());
    }

    static int rank(Call call, int root, int place) {
        return (place + root) % call.size();
    }
}
