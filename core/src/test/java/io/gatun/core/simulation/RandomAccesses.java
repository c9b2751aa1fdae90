package io.gatun.core.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.Channel;
import io.gatun.core.Exposure;
import io.gatun.core.data.Basic;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Update;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A rank's program for any transport: random accesses of every kind, to a share of each rank's memory that is this rank's
 * alone, beside a plain model of that share.
 */
public final class RandomAccesses {
    private static final List<Datatype> ELEMENTS =
            List.of(Datatype.BYTE, Datatype.INT, Datatype.LONG, Datatype.LONG, Datatype.SHORT_INT);

    private final Exposure exposure;
    private final Buffers buffers;
    private final SplittableRandom random;
    private final int longest;
    private final long base;
    private final List<MemorySegment> models = new ArrayList<>();
    private final List<Runnable> checksAfterFlush = new ArrayList<>();

    private RandomAccesses(Exposure exposure, Buffers buffers, SplittableRandom random, int longest, long base) {
        this.exposure = exposure;
        this.buffers = buffers;
        this.random = random;
        this.longest = longest;
        this.base = base;
    }

    /** All ranks pass the same arguments. {@code longest} is in bytes. */
    public static void run(Channel world, long seed, int longest, int accesses) {
        SplittableRandom random = new SplittableRandom(31 * seed + world.rank());
        long share = (longest / 8 + 16) * 48L;
        boolean dynamic = seed % 5 == 4;
        try (Buffers buffers = new Buffers(world)) {
            MemorySegment memory = buffers.anyShared(random, share * world.size());
            try (Exposure exposure = dynamic ? world.exposeDynamic() : world.expose(memory)) {
                if (dynamic) {
                    assertThat(exposure.attach(memory)).isZero();
                    exposure.fence();
                }
                RandomAccesses program = new RandomAccesses(exposure, buffers, random, longest, share * world.rank());
                for (int rank = 0; rank < world.size(); rank++) {
                    program.models.add(MemorySegment.ofArray(new byte[(int) share]));
                }
                for (int i = 0; i < accesses; i++) {
                    program.access(random.nextInt(world.size()));
                }
                program.checkAll();
                exposure.fence();
            }
        }
    }

    private void checkAll() {
        for (int rank = 0; rank < models.size(); rank++) {
            MemorySegment all = buffers.any(random, models.get(rank).byteSize());
            exposure.get(all, rank, base);
            exposure.startFlushLocal(rank).await();
            assertThat(all.mismatch(models.get(rank)))
                    .as("first wrong byte at rank " + rank)
                    .isNegative();
        }
        checksAfterFlush.forEach(Runnable::run);
    }

    /** Some layout of {@code count} elements, of which one covers them all. */
    private Datatype layout(Datatype element, int count) {
        long step = element.extent();
        return switch (random.nextInt(10)) {
            case 0 -> element.vector(count, 1, 2 * step);
            case 1 -> element.byteSwapped().contiguous(count);
            case 2 -> element.indexed(new long[] {count / 2, count - count / 2}, new long[] {(count + 1) * step, 0});
            default -> element.contiguous(count);
        };
    }

    private static MemorySegment packed(MemorySegment memory, long at, Datatype type) {
        MemorySegment packed = MemorySegment.ofArray(new byte[(int) type.size()]);
        type.pack(memory, at, 0, packed, 0, type.size());
        return packed;
    }

    private void access(int rank) {
        if (random.nextInt(4) == 0) {
            accessWord(rank);
            return;
        }
        Datatype element = ELEMENTS.get(random.nextInt(ELEMENTS.size()));
        int most = (int) (longest / element.extent());
        int count = random.nextInt(5) == 0 ? most : 1 + Buffers.length(random, most);
        Datatype type = layout(element, count);
        Datatype resultType = layout(element, count);
        Datatype atType = layout(element, count);
        MemorySegment data = buffers.anyCopy(random, Buffers.noise(random.nextLong(), type.spanEnd(1)));
        MemorySegment result = buffers.any(random, resultType.spanEnd(1));
        MemorySegment model = models.get(rank);
        long at = random.nextInt(64);
        MemorySegment before = packed(model, at, atType);
        List<Update> updates =
                List.of(Update.REPLACE, Update.NONE, element.basic() == Basic.SHORT_INT ? Update.MAX_LOC : Update.SUM);
        Update update = updates.get(random.nextInt(updates.size()));
        int verb = random.nextInt(random.nextInt(3) == 0 ? 4 : 2);
        switch (verb) {
            case 0 -> {
                update = Update.REPLACE;
                exposure.put(data, 0, 1, type, rank, base + at, atType);
            }
            case 1 -> {
                update = Update.NONE;
                exposure.get(result, 0, 1, resultType, rank, base + at, atType);
            }
            case 2 -> exposure.accumulate(data, 0, 1, type, rank, base + at, atType, update);
            default -> exposure.getAccumulate(result, 0, 1, resultType, data, 0, type, rank, base + at, atType, update);
        }
        if (update == Update.REPLACE) {
            atType.unpack(model, at, 0, packed(data, 0, type), 0, atType.size());
        } else if (update != Update.NONE) {
            update.op().apply(data, 0, type, model, at, atType, 1);
        }
        if (verb % 2 == 1) {
            checksAfterFlush.add(() -> assertThat(packed(result, 0, resultType).mismatch(before))
                    .as("first wrong byte of " + atType + " fetched by verb " + verb)
                    .isNegative());
        }
        if (random.nextInt(6) == 0) {
            exposure.flushLocal(rank);
            data.fill((byte) -1);
        } else if (random.nextInt(10) == 0) {
            exposure.flushAll();
        }
    }

    private void accessWord(int rank) {
        MemorySegment model = models.get(rank);
        long at = 4L * random.nextInt(16);
        long before = model.get(ValueLayout.JAVA_LONG_UNALIGNED, at);
        long operand = random.nextLong();
        long after = before + operand;
        switch (random.nextInt(4)) {
            case 0 -> exposure.signal(rank, base + at, operand);
            case 1 -> assertThat(exposure.fetchAdd(rank, base + at, operand)).isEqualTo(before);
            case 2 -> {
                long expected = before + random.nextInt(2);
                assertThat(exposure.compareSwap(rank, base + at, expected, operand))
                        .isEqualTo(before);
                after = expected == before ? operand : before;
            }
            default -> {
                assertThat(exposure.compareSwap(rank, base + at, Datatype.INT, before, operand))
                        .isEqualTo(before & 0xffff_ffffL);
                after = (before & ~0xffff_ffffL) | (operand & 0xffff_ffffL);
            }
        }
        model.set(ValueLayout.JAVA_LONG_UNALIGNED, at, after);
    }
}
