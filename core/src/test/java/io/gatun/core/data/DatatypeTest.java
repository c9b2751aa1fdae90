package io.gatun.core.data;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.gatun.core.GatunException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class DatatypeTest {
    private record Value(long offset, int width) {}

    /** A type beside the plain list of values that it stands for. */
    private record Model(Datatype type, List<Value> values) {
        void addCopies(List<Value> to, long offset, long count) {
            for (long i = 0; i < count; i++) {
                for (Value value : values) {
                    to.add(new Value(offset + i * type.extent() + value.offset, value.width));
                }
            }
        }
    }

    private static final List<Model> BASICS = List.of(
            new Model(Datatype.BYTE, List.of(new Value(0, 1))),
            new Model(Datatype.CHAR, List.of(new Value(0, 2))),
            new Model(Datatype.INT, List.of(new Value(0, 4))),
            new Model(Datatype.DOUBLE, List.of(new Value(0, 8))),
            new Model(Datatype.SHORT_INT, List.of(new Value(0, 2), new Value(4, 4))),
            new Model(Datatype.DOUBLE_INT, List.of(new Value(0, 8), new Value(8, 4))));

    private static Model randomType(Random random, int depth) {
        if (depth == 0) {
            return BASICS.get(random.nextInt(BASICS.size()));
        }
        Model old = randomType(random, random.nextInt(depth));
        List<Value> values = new ArrayList<>();
        int count = random.nextInt(random.nextInt(4) == 0 ? 14 : 4);
        return switch (random.nextInt(4)) {
            case 0 -> {
                old.addCopies(values, 0, count);
                yield new Model(old.type.contiguous(count), values);
            }
            case 1 -> {
                int blocks = random.nextInt(6);
                long stride = (count + random.nextInt(3)) * old.type.extent() * (random.nextInt(5) == 0 ? -1 : 1);
                for (int i = 0; i < blocks; i++) {
                    old.addCopies(values, i * stride, count);
                }
                yield new Model(old.type.vector(blocks, count, stride), values);
            }
            case 2 -> {
                long extent = old.type.trueExtent() + random.nextInt(9);
                yield new Model(old.type.resized(random.nextInt(9) - 4, extent), old.values);
            }
            default -> {
                long[] counts = new long[count];
                long[] offsets = new long[count];
                Datatype[] types = new Datatype[count];
                long next = random.nextLong(-4, 5);
                for (int i = 0; i < count; i++) {
                    Model field = random.nextBoolean() ? old : randomType(random, depth - 1);
                    types[i] = field.type;
                    counts[i] = random.nextInt(4);
                    offsets[i] = next - field.type.spanStart(counts[i]);
                    next = offsets[i] + field.type.spanEnd(counts[i]) + random.nextLong(2) * random.nextLong(5);
                    field.addCopies(values, offsets[i], counts[i]);
                }
                yield new Model(Datatype.struct(counts, offsets, types), values);
            }
        };
    }

    @Test
    void randomTypesMoveTheBytesThatTheirModelNames() {
        for (int seed = 0; seed < 3000; seed++) {
            Random random = new Random(seed);
            Model model = randomType(random, 3);
            int count = random.nextInt(model.values.size() < 8 ? 900 : 5);
            List<Value> values = new ArrayList<>();
            model.addCopies(values, 0, count);
            check(random, model.type, count, values, seed % 3 == 0, "seed " + seed);
        }
    }

    @Test
    void deepRandomTypesMoveTheBytesThatTheirModelNames() {
        for (int seed = 0; seed < 60; seed++) {
            Random random = new Random(seed);
            Model model = randomType(random, 1);
            for (int level = 0; level < 60; level++) {
                List<Model> fields = new ArrayList<>(List.of(randomType(random, 1), randomType(random, 0)));
                fields.add(random.nextInt(3), model);
                List<Value> values = new ArrayList<>();
                long[] counts = new long[3];
                long[] offsets = new long[3];
                long next = 0;
                for (int i = 0; i < 3; i++) {
                    Datatype field = fields.get(i).type;
                    counts[i] = level % 25 == 24 ? 2 : 1;
                    offsets[i] = next - field.spanStart(counts[i]);
                    next = offsets[i] + field.spanEnd(counts[i]) + random.nextInt(3);
                    fields.get(i).addCopies(values, offsets[i], counts[i]);
                }
                Datatype[] types = fields.stream().map(Model::type).toArray(Datatype[]::new);
                model = new Model(Datatype.struct(counts, offsets, types).resized(0, next), values);
            }
            List<Value> values = new ArrayList<>();
            model.addCopies(values, 0, 2);
            check(random, model.type, 2, values, seed % 3 == 0, "seed " + seed);
        }
    }

    @Test
    void aTypeMayBeFarDeeperThanAStack() {
        int levels = 50_000;
        Datatype type = Datatype.INT;
        List<Value> values = new ArrayList<>(List.of(new Value(0, 4)));
        for (int i = 1; i <= levels; i++) {
            type = struct(new long[] {0, 8L * i}, type, Datatype.FLOAT).contiguous(1);
            values.add(new Value(8L * i, 4));
        }
        assertThat(type.toString().length()).isLessThan(200);
        check(new Random(1), type, 1, values, true, "swapped");
        check(new Random(2), DatatypeCodec.decode(DatatypeCodec.encode(type)), 1, values, false, "decoded");
    }

    @Test
    void aLongListOfEqualBlocksKeepsLittleMoreThanItsOffsets() {
        int blocks = 1_000_000;
        long[] counts = new long[blocks];
        long[] offsets = new long[blocks];
        Arrays.fill(counts, 1);
        Arrays.setAll(offsets, i -> 24L * i + 8L * (i % 2));
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        memory.gc();
        long before = memory.getHeapMemoryUsage().getUsed();
        Datatype type = Datatype.DOUBLE.indexed(counts, offsets);
        memory.gc();
        assertThat(memory.getHeapMemoryUsage().getUsed() - before).isLessThan(16L * blocks);
        assertThat(type.spanEnd(1)).isEqualTo(offsets[blocks - 1] + 8 * counts[blocks - 1]);
    }

    private static void check(Random random, Datatype plain, int count, List<Value> values, boolean swap, String seed) {
        Datatype type = swap ? plain.byteSwapped() : plain;
        long origin = -values.stream().mapToLong(Value::offset).min().orElse(0);
        long end = values.stream().mapToLong(v -> v.offset + v.width).max().orElse(0);
        int[] places = new int[values.stream().mapToInt(Value::width).sum()];
        int filled = 0;
        for (Value value : values) {
            for (int i = 0; i < value.width; i++) {
                places[filled++] = (int) (origin + value.offset + (swap ? value.width - 1 - i : i));
            }
        }
        byte[] memory = new byte[(int) (origin + end)];
        random.nextBytes(memory);
        MemorySegment data = MemorySegment.ofArray(memory);
        assertThat(type.checkFits(data, origin, count)).as(seed).isEqualTo(places.length);
        assertThat(type.valuesIn(places.length)).as(seed).isEqualTo(values.size());
        int some = random.nextInt(values.size() + 1);
        assertThat(type.bytesOfValues(some))
                .as(seed)
                .isEqualTo(values.stream().limit(some).mapToInt(Value::width).sum());
        if (places.length > 0) {
            assertThatThrownBy(() -> type.checkFits(data, origin - 1, count)).isInstanceOf(GatunException.class);
            assertThatThrownBy(() -> type.checkFits(data, origin + 1, count)).isInstanceOf(GatunException.class);
        }

        byte[] stream = new byte[places.length];
        byte[] restored = new byte[memory.length];
        int[] visited = new int[places.length];
        for (int position = 0, piece; position < places.length; position += piece) {
            piece = 1 + random.nextInt(Math.min(places.length - position, random.nextBoolean() ? 20 : 20_000));
            MemorySegment fragment = MemorySegment.ofArray(new byte[3 + piece]);
            type.pack(data, origin, position, fragment, 3, piece);
            MemorySegment.copy(fragment, JAVA_BYTE, 3, stream, position, piece);
            type.unpack(MemorySegment.ofArray(restored), origin, position, fragment, 3, piece);
            int[] next = {position};
            type.forEachRun(origin, position, piece, (offset, bytes) -> {
                for (int i = 0; i < bytes; i++) {
                    visited[next[0]++] = (int) offset + i;
                }
            });
        }
        byte[] expectedStream = new byte[places.length];
        byte[] expectedMemory = new byte[memory.length];
        for (int i = 0; i < places.length; i++) {
            expectedStream[i] = memory[places[i]];
            expectedMemory[places[i]] = memory[places[i]];
        }
        assertThat(Arrays.mismatch(stream, expectedStream)).as(seed).isEqualTo(-1);
        assertThat(Arrays.mismatch(restored, expectedMemory)).as(seed).isEqualTo(-1);
        if (!swap) {
            assertThat(Arrays.mismatch(visited, places)).as(seed).isEqualTo(-1);
        }
    }

    private static Datatype struct(long[] offsets, Datatype... types) {
        long[] counts = new long[types.length];
        Arrays.fill(counts, 1);
        return Datatype.struct(counts, offsets, types);
    }

    @Test
    void boundsFollowTheStandard() {
        Datatype record = struct(new long[] {0, 1, 9, 13}, Datatype.BYTE, Datatype.DOUBLE, Datatype.INT, Datatype.CHAR);
        assertThat(List.of(record.size(), record.extent(), record.trueExtent())).containsExactly(15L, 16L, 15L);
        assertThat(List.of(record.valuesIn(9), record.valuesIn(10), record.valuesIn(16)))
                .containsExactly(2L, -1L, 5L);

        Datatype backwards = Datatype.INT.vector(3, 1, -8);
        assertThat(List.of(backwards.lowerBound(), backwards.extent())).containsExactly(-16L, 20L);

        Datatype twice = Datatype.INT.resized(-3, 9).contiguous(2);
        assertThat(List.of(twice.lowerBound(), twice.extent(), twice.trueExtent()))
                .containsExactly(-3L, 18L, 13L);
        assertThat(struct(new long[] {0, 100}, twice, Datatype.INT).extent()).isEqualTo(18);
    }

    @Test
    void knowsWhatItIsMadeOf() {
        assertThat(Datatype.DOUBLE_INT.vector(2, 3, 64).byteSwapped().basic()).isEqualTo(Basic.DOUBLE_INT);
        assertThat(struct(new long[] {0, 4}, Datatype.INT, Datatype.FLOAT).basic())
                .isNull();
        assertThat(Datatype.INT.vector(3, 2, 8).isContiguous()).isTrue();
        assertThat(Datatype.INT.byteSwapped().isContiguous()).isFalse();
        assertThat(Datatype.INT.byteSwapped().inNativeOrder()).isSameAs(Datatype.INT);
    }

    @Test
    void refusesWhatOverflowsOrIsNegative() {
        MemorySegment data = MemorySegment.ofArray(new byte[16]);
        assertThatThrownBy(() -> Datatype.LONG.checkFits(data, 0, 1L << 61)).hasMessageContaining("16 bytes");
        assertThatThrownBy(() -> Datatype.LONG.checkFits(data, 0, -1)).hasMessageContaining("-1");
        assertThatThrownBy(() -> Datatype.LONG.contiguous(1L << 61)).hasMessageContaining("overflows");
        assertThatThrownBy(() -> Datatype.LONG.vector(2, -5, 8)).hasMessageContaining("-5");
        assertThat(Datatype.LONG.contiguous(1L << 31).contiguous(4).size()).isEqualTo(1L << 36);
    }

    @Test
    void packingAllocatesNothing() {
        Datatype type = struct(new long[] {0, 200}, Datatype.DOUBLE.vector(8, 1, 16), Datatype.SHORT_INT);
        MemorySegment data = MemorySegment.ofArray(new byte[8192]);
        MemorySegment stream = MemorySegment.ofArray(new byte[2048]);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 20; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 100; i++) {
                type.pack(data, 0, i, stream, 0, 2000);
                type.unpack(data, 0, i, stream, 0, 2000);
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        assertThat(least).isZero();
    }
}
