package io.gatun.stress;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/**
 * A rank of a job of two that lasts as long as the JVM, so that slots and data ring go round many times. Both ranks make
 * the same number of calls, and each call's values follow from that number.
 */
final class BoardRank {
    /** Payloads in the flag's line, in the rest of its slot, and in the data ring. */
    private static final int[] LONGS = {1, 12, 40, 400};

    private static final List<CompletableFuture<BoardRank>> RANKS =
            List.of(new CompletableFuture<>(), new CompletableFuture<>());

    static {
        Thread.ofPlatform()
                .daemon()
                .start(() -> Gatun.runLocal(2, Map.of("transports", "shm"), world -> {
                    RANKS.get(world.rank()).complete(new BoardRank(world));
                    new CountDownLatch(1).await();
                }));
    }

    private final Communicator world;
    private final long[] values = new long[LONGS[LONGS.length - 1]];
    private final MemorySegment data = MemorySegment.ofArray(values);
    private long calls;

    private BoardRank(Communicator world) {
        this.world = world;
    }

    static BoardRank get(int rank) {
        return RANKS.get(rank).join();
    }

    /** Returns whether all values are this call's. The root does not wait, so it runs ahead until the board is full. */
    boolean broadcast() {
        int count = LONGS[(int) (++calls / 7 % LONGS.length)];
        Arrays.fill(values, 0, count, world.rank() == 0 ? calls : -1);
        world.broadcast(data, 0, count, Datatype.LONG, 0);
        return areAll(count, calls);
    }

    /** Each rank reads the other's post while that one may be writing its next. */
    boolean sum() {
        int count = LONGS[(int) (++calls / 7 % LONGS.length)];
        Arrays.fill(values, 0, count, calls << world.rank());
        MemorySegment terms = data.asSlice(0, (long) count * Long.BYTES);
        world.allReduce(terms, terms, Datatype.LONG, Op.SUM);
        return areAll(count, 3 * calls);
    }

    private boolean areAll(int count, long expected) {
        boolean all = true;
        for (int i = 0; i < count; i++) {
            all &= values[i] == expected;
        }
        return all;
    }
}
