package io.gatun.launcher.programs;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.affinity.Affinity;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;

/** Checks messages and each basic collective, small and large, in library memory and in arrays. Prints one line. */
public final class Traffic {
    private final Communicator world;
    private final IntFunction<MemorySegment> memory;
    private final int count;

    private Traffic(Communicator world, IntFunction<MemorySegment> memory, int count) {
        this.world = world;
        this.memory = memory;
        this.count = count;
    }

    public static void main(String[] args) {
        try (Gatun job = Gatun.init();
                Arena arena = job.newArena()) {
            Communicator world = job.world();
            for (int count : new int[] {1, 20_011}) {
                new Traffic(world, ints -> arena.allocate(JAVA_INT, ints), count).check();
                new Traffic(world, ints -> MemorySegment.ofArray(new int[ints]), count).check();
            }
            String next = world.size() == 1 ? "nothing" : job.transportTo((world.rank() + 1) % world.size());
            System.out.println("rank %d of %d is right over %s, on CPUs %s, crowded %s"
                    .formatted(
                            world.rank(),
                            world.size(),
                            next,
                            Affinity.ofCurrentThread(),
                            world.channel().isCrowded()));
            world.barrier();
        }
    }

    private void check() {
        int rank = world.rank();
        int size = world.size();
        int left = (rank + size - 1) % size;
        int root = size - 1;
        MemorySegment mine = filled(count, i -> rank * count + i);
        MemorySegment one = memory.apply(count);
        MemorySegment all = memory.apply(size * count);
        IntUnaryOperator sum = i -> count * size * (size - 1) / 2 + size * i;

        world.sendReceive(mine, (rank + 1) % size, one, left, 7);
        expect("sendReceive", one, i -> left * count + i);
        world.broadcast(rank == root ? one.copyFrom(mine) : one, root);
        expect("broadcast", one, i -> root * count + i);
        world.allReduce(mine, one, Datatype.INT, Op.SUM);
        expect("allReduce", one, sum);
        world.reduce(mine, one, Datatype.INT, Op.SUM, root);
        world.gather(mine, all, root);
        if (rank == root) {
            expect("reduce", one, sum);
            expect("gather", all, i -> i);
        }
        world.scatter(all, one, root);
        expect("scatter", one, i -> rank * count + i);
        world.allGather(mine, all);
        expect("allGather", all, i -> i);
        world.allToAll(filled(size * count, i -> rank * size * count + i), all);
        expect("allToAll", all, i -> (i / count * size + rank) * count + i % count);
    }

    private MemorySegment filled(int ints, IntUnaryOperator values) {
        MemorySegment segment = memory.apply(ints);
        for (int i = 0; i < ints; i++) {
            segment.setAtIndex(JAVA_INT, i, values.applyAsInt(i));
        }
        return segment;
    }

    /** Clears the result afterwards, so that no later call passes by doing nothing. Scatter needs what gather gave. */
    private static void expect(String call, MemorySegment result, IntUnaryOperator values) {
        int[] got = result.toArray(JAVA_INT);
        for (int i = 0; i < got.length; i++) {
            if (got[i] != values.applyAsInt(i)) {
                throw new AssertionError(call + " gave " + got[i] + " at " + i + ", not " + values.applyAsInt(i));
            }
        }
        if (!call.equals("gather")) {
            result.fill((byte) -1);
        }
    }
}
