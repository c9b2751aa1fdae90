package io.gatun.shm;

import static io.gatun.core.Channel.ANY_SOURCE;
import static io.gatun.core.Channel.ANY_TAG;
import static io.gatun.core.data.Datatype.BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.Channel;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random traffic among real engines, against a model: a list, for each sender, of the messages not yet received. */
class OrderingTest {
    private static final int RANKS = 3;
    private static final int MESSAGES = 60;
    private static final int LONGEST = 20_000;

    private record Planned(int from, int tag, int bytes, long seed) {}

    static LongStream seeds() {
        return LongStream.range(0, 12);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void eachReceiveGetsItsSendersOldestMatchingMessage(long seed) throws Exception {
        try (Ranks ranks = new Ranks(RANKS, seed % 3 == 0 ? Map.of("shm.ring.bytes", "4096") : Ranks.TINY)) {
            ranks.each(world -> {
                SplittableRandom random = new SplittableRandom(seed * RANKS + world.rank());
                try (Arena arena = Arena.ofConfined()) {
                    List<Request> sends = new ArrayList<>();
                    for (int to = 0; to < RANKS; to++) {
                        for (Planned message : plan(seed, world.rank(), to)) {
                            MemorySegment data = Memory.any(random).allocate(world, arena, message.bytes);
                            SendMode mode = random.nextInt(8) == 0 ? SendMode.SYNCHRONOUS : SendMode.STANDARD;
                            Memory.fill(data, message.seed);
                            sends.add(world.startSend(data, 0, message.bytes, BYTE, to, message.tag, mode));
                        }
                    }
                    receiveAll(world, seed, random, arena);
                    Request.awaitAll(sends.toArray(Request[]::new));
                }
            });
        }
    }

    private static void receiveAll(Channel world, long seed, SplittableRandom random, Arena arena) {
        List<Planned> model = new ArrayList<>();
        IntStream.range(0, RANKS).forEach(from -> model.addAll(plan(seed, from, world.rank())));
        while (!model.isEmpty()) {
            Planned some = model.get(random.nextInt(model.size()));
            int from = random.nextBoolean() ? some.from : ANY_SOURCE;
            int tag = random.nextBoolean() ? some.tag : ANY_TAG;
            MemorySegment data = Memory.any(random).allocate(world, arena, LONGEST);
            Status status = new Status();
            switch (random.nextInt(3)) {
                case 0 -> world.receive(data, 0, LONGEST, BYTE, from, tag, status);
                case 1 ->
                    status = world.startReceive(data, 0, LONGEST, BYTE, from, tag)
                            .awaitStatus();
                default ->
                    status = world.take(from, tag)
                            .startReceive(data, 0, LONGEST, BYTE)
                            .awaitStatus();
            }
            int source = from == ANY_SOURCE ? status.source() : from;
            Planned expected = model.stream()
                    .filter(message -> message.from == source && (tag == ANY_TAG || message.tag == tag))
                    .findFirst()
                    .orElseThrow();
            assertThat(status).hasToString(expected.bytes + " bytes from rank " + source + ", tag " + expected.tag);
            assertThat(Memory.holds(data.asSlice(0, expected.bytes), expected.seed))
                    .isTrue();
            model.remove(expected);
        }
    }

    private static List<Planned> plan(long seed, int from, int to) {
        SplittableRandom random = new SplittableRandom((seed * RANKS + from) * RANKS + to);
        int[] limits = {20, 20, 200, LONGEST};
        return IntStream.range(0, MESSAGES)
                .mapToObj(i -> new Planned(
                        from, random.nextInt(4), random.nextInt(limits[random.nextInt(4)]), random.nextLong()))
                .toList();
    }
}
