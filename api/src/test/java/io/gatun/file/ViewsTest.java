package io.gatun.file;

import static io.gatun.core.data.Datatype.BYTE;
import static io.gatun.file.OpenMode.CREATE;
import static io.gatun.file.OpenMode.READ;
import static io.gatun.file.OpenMode.WRITE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.data.Datatype;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random interleaved views, against a model that knows the owner of each byte. */
class ViewsTest {
    private static final byte OLD = -1;

    @TempDir
    Path folder;

    /** Who owns each byte of a tile; some belong to nobody. */
    private static int[] owners(Random random, int ranks) {
        boolean regular = random.nextBoolean();
        int sharers = ranks + random.nextInt(2);
        int width = random.nextBoolean() ? 1 << random.nextInt(6) : 1 + random.nextInt(40);
        int[] owners = new int[width * sharers * (1 + random.nextInt(regular ? 50 : 6))];
        for (int at = 0, turn = 0; at < owners.length; turn++) {
            int end = Math.min(owners.length, at + (regular ? width : 1 + random.nextInt(width)));
            Arrays.fill(owners, at, end, regular ? turn % sharers : random.nextInt(sharers));
            at = end;
        }
        return owners;
    }

    private static long[] bytesOf(int[] owners, int rank) {
        return LongStream.range(0, owners.length)
                .filter(at -> owners[(int) at] == rank)
                .toArray();
    }

    private static byte value(long offset) {
        return (byte) (offset * 31 % 127);
    }

    @ParameterizedTest
    @CsvSource({"1,shm", "2,shm", "3,tcp", "5,shm"})
    void everyKindOfAccessMovesExactlyTheBytesOfItsView(int ranks, String transport) {
        Gatun.runLocal(ranks, Map.of("transports", transport), world -> {
            for (int seed = 0; seed < 25; seed++) {
                try (Arena arena = Arena.ofConfined()) {
                    trial(world, new Random(seed * 10L + ranks), "seed " + seed, arena);
                }
            }
        });
    }

    private void trial(Communicator world, Random random, String seed, Arena arena) throws IOException {
        Path path = folder.resolve("data");
        int[] owners = owners(random, world.size());
        int displacement = random.nextInt(100);
        int tiles = 1 + random.nextInt(random.nextInt(8) == 0 ? 700_000 : 20_000) / owners.length;
        byte[] expected = new byte[displacement + tiles * owners.length];
        Arrays.fill(expected, OLD);
        if (world.rank() == 0) {
            Files.write(path, expected);
        }
        long[] offsets = {};
        long first = 0;
        for (int rank = 0; rank < world.size(); rank++) {
            long[] tile = bytesOf(owners, rank);
            int from = random.nextInt(tile.length + 1);
            int to = Math.max(from, tiles * tile.length - random.nextInt(tile.length + 1));
            long[] all = LongStream.range(from, to)
                    .map(i -> displacement + i / tile.length * owners.length + tile[(int) (i % tile.length)])
                    .toArray();
            LongStream.of(all).forEach(offset -> expected[(int) offset] = value(offset));
            if (rank == world.rank()) {
                offsets = all;
                first = from;
            }
        }
        long[] tile = bytesOf(owners, world.rank());
        long[] ones = new long[tile.length];
        Arrays.fill(ones, 1);
        int step = 1 + random.nextInt(2);
        Datatype type = BYTE.resized(0, step);
        int count = offsets.length;
        MemorySegment data = switch ((random.nextInt(3) + world.rank()) % 3) {
            case 0 -> MemorySegment.ofArray(new byte[3 + count * step]);
            case 1 -> arena.allocate(3 + (long) count * step);
            default -> world.channel().allocate(3 + (long) count * step);
        };
        for (int i = 0; i < count; i++) {
            data.set(JAVA_BYTE, 3 + (long) i * step, value(offsets[i]));
        }
        byte[] written = data.toArray(JAVA_BYTE);

        try (ParallelFile file = ParallelFile.open(world, path, READ, WRITE)) {
            file.setView(new View(displacement, BYTE, BYTE.indexed(ones, tile).resized(0, owners.length)));
            file.setAggregation(new Aggregation(random.nextInt(3), 1000 + random.nextInt(16 << random.nextInt(14))));
            Position at = Position.at(first);
            long bytes = switch (random.nextInt(tiles * owners.length > 20_000 ? 2 : 4)) {
                case 0 -> file.writeAll(at, data, 3, count, type);
                case 1 ->
                    file.startWriteAll(at, data, 3, count, type).awaitStatus().bytes();
                case 2 -> file.write(at, data, 3, count, type);
                default ->
                    file.startWrite(at, data, 3, count, type).awaitStatus().bytes();
            };
            world.barrier();
            assertThat(bytes).as(seed).isEqualTo(count);
            assertThat(Arrays.mismatch(Files.readAllBytes(path), expected))
                    .as(seed)
                    .isEqualTo(-1);

            int length = random.nextBoolean() ? expected.length : random.nextInt(expected.length);
            file.setSize(length);
            int present = (int)
                    LongStream.of(offsets).filter(offset -> offset < length).count();
            data.fill((byte) 0);
            bytes = switch (random.nextInt(4)) {
                case 0 -> file.readAll(at, data, 3, count, type);
                case 1 ->
                    file.startReadAll(at, data, 3, count, type).awaitStatus().bytes();
                case 2 -> file.read(at, data, 3, count, type);
                default ->
                    file.startRead(at, data, 3, count, type).awaitStatus().bytes();
            };
            Arrays.fill(written, 3 + present * step, written.length, (byte) 0);
            assertThat(bytes).as(seed).isEqualTo(present);
            assertThat(Arrays.mismatch(data.toArray(JAVA_BYTE), written))
                    .as(seed)
                    .isEqualTo(-1);
            if (count > 0) {
                assertThat(file.byteOffset(first + count / 2)).as(seed).isEqualTo(offsets[count / 2]);
            }
        }
    }

    @Test
    void overlappingCollectiveWritesLeaveTheGapsAlone() throws IOException {
        Path path = folder.resolve("data");
        Files.writeString(path, ".".repeat(4000));
        Gatun.runLocal(2, world -> {
            try (ParallelFile file = ParallelFile.open(world, path, WRITE)) {
                file.setView(new View(0, BYTE, BYTE.contiguous(2).resized(0, 4)));
                file.writeAll(
                        Position.OWN, MemorySegment.ofArray(new byte[2000]).fill((byte) 'x'));
            }
        });
        assertThat(path).hasContent("xx..".repeat(1000));
    }

    @Test
    void aViewThatSeesBytesTwiceCanBeRead() throws IOException {
        Path path = folder.resolve("data");
        Files.writeString(path, "abcdefgh");
        Gatun.runLocal(2, world -> {
            try (ParallelFile file = ParallelFile.open(world, path, READ)) {
                file.setView(new View(0, BYTE, BYTE.contiguous(3).resized(0, 2)));
                byte[] text = new byte[20];
                assertThat(file.readAll(Position.OWN, MemorySegment.ofArray(text)))
                        .isEqualTo(11);
                assertThat(text).asString().startsWith("abccdeefggh");
            }
        });
    }

    @Test
    void offsetsPass4GiB() {
        long far = (5L << 30) + 3;
        Gatun.runLocal(2, world -> {
            try (ParallelFile file = ParallelFile.open(world, folder.resolve("sparse"), READ, WRITE, CREATE)) {
                file.setView(new View(far + 8L * world.rank(), Datatype.LONG, Datatype.LONG.resized(0, 16)));
                long[] mine =
                        LongStream.range(0, 500).map(i -> 2 * i + world.rank()).toArray();
                file.writeAll(Position.OWN, MemorySegment.ofArray(mine));
                file.setView(View.BYTES);
                long[] all = new long[1000];
                file.readAll(Position.at(far), MemorySegment.ofArray(all));
                assertThat(all).isEqualTo(LongStream.range(0, 1000).toArray());
                assertThat(file.size()).isEqualTo(far + 8000);
            }
        });
    }
}
