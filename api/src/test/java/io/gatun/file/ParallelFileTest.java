package io.gatun.file;

import static io.gatun.core.data.Datatype.BYTE;
import static io.gatun.core.data.Datatype.INT;
import static io.gatun.file.OpenMode.APPEND;
import static io.gatun.file.OpenMode.CREATE;
import static io.gatun.file.OpenMode.DELETE_ON_CLOSE;
import static io.gatun.file.OpenMode.EXCLUSIVE;
import static io.gatun.file.OpenMode.READ;
import static io.gatun.file.OpenMode.SEQUENTIAL;
import static io.gatun.file.OpenMode.WRITE;
import static io.gatun.file.Position.OWN;
import static io.gatun.file.Position.SHARED;
import static java.lang.foreign.MemorySegment.ofArray;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.gatun.Gatun;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Request;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.file.FileException.Reason;
import io.gatun.file.ParallelFile.Origin;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParallelFileTest {
    @TempDir
    Path folder;

    private Path path;

    @BeforeEach
    void name() {
        path = folder.resolve("some data.bin");
    }

    private static MemorySegment text(String text) {
        return ofArray(text.getBytes(UTF_8));
    }

    private static void assertFails(Reason reason, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        FileException.class, e -> assertThat(e.reason()).isEqualTo(reason));
    }

    private static void assertFails(Kind kind, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        GatunException.class, e -> assertThat(e.kind()).isEqualTo(kind));
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void theSharedPointerGivesEachPlaceOnceWhileRankZeroIsElsewhere(String transport) throws IOException {
        CountDownLatch writers = new CountDownLatch(3);
        Gatun.runLocal(4, Map.of("transports", transport), world -> {
            try (ParallelFile file = ParallelFile.open(world, path, WRITE, CREATE)) {
                file.setView(new View(0, INT, INT));
                if (world.rank() == 0) {
                    writers.await();
                }
                for (int i = 0; i < 100; i++) {
                    file.write(SHARED, ofArray(new int[] {100 * world.rank() + i}));
                }
                writers.countDown();
                assertThat(file.sharedByteOffset()).isEqualTo(1600);
                assertThat(folder.toFile().list()).hasSize(1);
            }
        });
        int[] found = new int[400];
        ofArray(found).copyFrom(ofArray(Files.readAllBytes(path)));
        Arrays.sort(found);
        assertThat(found).isEqualTo(IntStream.range(0, 400).toArray());
    }

    @Test
    void orderedCallsFollowTheRanksAndAppend() throws IOException {
        Files.writeString(path, ">");
        Gatun.runLocal(4, world -> {
            String mine = String.valueOf(world.rank()).repeat(world.rank());
            try (ParallelFile file = ParallelFile.open(world, path, READ, WRITE, APPEND)) {
                assertThat(file.position()).isEqualTo(1);
                file.writeAll(SHARED, text(mine));
                file.startWriteAll(SHARED, text("abcd"), world.rank(), 1, BYTE).await();
                file.seekShared(-10, Origin.END);
                byte[] back = new byte[world.rank()];
                file.readAll(SHARED, ofArray(back));
                assertThat(back).asString(UTF_8).isEqualTo(mine);
                assertThat(file.sharedPosition()).isEqualTo(7);
                assertThat(file.position()).isEqualTo(1);
            }
        });
        assertThat(path).hasContent(">122333abcd");
    }

    @Test
    void pointersCountUnitsOfTheView() {
        Gatun.runLocal(1, world -> {
            try (ParallelFile file = ParallelFile.open(world, path, READ, WRITE, CREATE, DELETE_ON_CLOSE)) {
                file.setView(new View(2, INT, INT.resized(0, 12), ByteOrder.BIG_ENDIAN));
                file.write(OWN, ofArray(new int[] {7, 8, 9}), 0, 3, INT);
                assertThat(file.position()).isEqualTo(3);
                assertThat(ByteBuffer.wrap(Files.readAllBytes(path)).getInt(14)).isEqualTo(8);
                file.seek(-1, Origin.END);
                file.seek(-1, Origin.CURRENT);
                int[] back = new int[3];
                assertThat(file.read(OWN, ofArray(back), 0, 3, INT)).isEqualTo(8);
                assertThat(back).containsExactly(8, 9, 0);
                file.reserve(100);
                file.reserve(10);
                assertThat(file.size()).isEqualTo(100);
                assertFails(Kind.ARGUMENT, () -> file.seek(-1, Origin.START));
                assertFails(Kind.ARGUMENT, () -> file.write(Position.at(Long.MAX_VALUE / 8), ofArray(back)));
                assertFails(Kind.TYPE, () -> file.write(OWN, text("abc")));
            }
        });
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void closeFinishesWhatWasStartedAndAnInterruptHarmsNothing() {
        Gatun.runLocal(2, world -> {
            try (ParallelFile file = ParallelFile.open(world, path, WRITE, CREATE)) {
                file.setView(new View(world.rank(), BYTE, BYTE.resized(0, 2)));
                MemorySegment data = text(String.valueOf(world.rank()).repeat(1000));
                Thread.currentThread().interrupt();
                file.write(OWN, data);
                file.writeAll(OWN, data);
                for (int i = 0; i < 5; i++) {
                    file.startWrite(OWN, data, 0, 1000, BYTE);
                    file.startWriteAll(OWN, data, 0, 1000, BYTE);
                }
            }
            assertThat(Thread.interrupted()).isTrue();
        });
        assertThat(path).hasContent("01".repeat(12_000));
    }

    @Test
    void aStartedCollectiveWriteHoldsUpNothingElse() {
        Gatun.runLocal(2, world -> {
            try (ParallelFile file = ParallelFile.open(world, path, WRITE, CREATE)) {
                file.setView(new View(world.rank(), BYTE, BYTE.resized(0, 2)));
                if (world.rank() == 1) {
                    world.receive(MemorySegment.NULL, 0, 0);
                }
                Request writing = file.startWriteAll(OWN, text("ab"), world.rank(), 1, BYTE);
                if (world.rank() == 0) {
                    file.startWrite(OWN, text("c"), 0, 1, BYTE).await();
                    assertThat(writing.test()).isFalse();
                    world.send(MemorySegment.NULL, 1, 0);
                }
                writing.await();
            }
        });
        assertThat(path).hasContent("abc");
    }

    @Test
    void atomicAccessesNeverMix() {
        Gatun.runLocal(3, world -> {
            try (ParallelFile file = ParallelFile.open(world, path, READ, WRITE, CREATE)) {
                file.setView(new View(0, INT, INT.resized(0, 8)));
                file.setAtomic(true);
                for (int round = 0; round < 60; round++) {
                    int[] values = new int[200];
                    Arrays.fill(values, 3 * round + world.rank());
                    file.write(Position.at(0), ofArray(values));
                    file.read(Position.at(0), ofArray(values));
                    assertThat(values).containsOnly(values[0]);
                }
            }
        });
    }

    @Test
    void everyRankLearnsWhyAFileCannotBeOpened() {
        Gatun.runLocal(3, world -> {
            assertFails(Reason.NO_SUCH_FILE, () -> ParallelFile.open(world, path, READ));
            assertFails(Reason.NO_SUCH_FILE, () -> ParallelFile.delete(path));
            assertFails(Reason.BAD_NAME, () -> ParallelFile.open(world, folder, READ));
            assertFails(Reason.BAD_NAME, () -> ParallelFile.open(world, folder.resolve("x".repeat(300)), READ));
            assertFails(Reason.MODE, () -> ParallelFile.open(world, path, READ, CREATE));
            assertFails(Kind.MISMATCH, () -> ParallelFile.open(world, path, world.rank() == 1 ? READ : WRITE));
            ParallelFile.open(world, path, WRITE, CREATE, EXCLUSIVE).close();
            assertFails(Reason.EXISTS, () -> ParallelFile.open(world, path, WRITE, CREATE, EXCLUSIVE));
            assertThatThrownBy(() -> ParallelFile.open(world, world.rank() == 2 ? folder.resolve("other") : path, READ))
                    .hasMessageContaining("other")
                    .hasMessageContaining(world.rank() == 2 ? "errno" : "at rank 2");
        });
    }

    @Test
    void wrongCallsFailAndLeaveTheFileUsable() {
        Gatun.runLocal(2, world -> {
            ParallelFile file = ParallelFile.open(world, path, WRITE, CREATE, SEQUENTIAL);
            assertFails(Reason.SEQUENTIAL, () -> file.write(OWN, text("a")));
            assertFails(Reason.ACCESS, () -> file.read(SHARED, text("a")));
            if (world.rank() == 0) {
                assertFails(Kind.BUFFER, () -> file.writeAll(SHARED, text("a"), 0, 2, BYTE));
            } else {
                file.writeAll(SHARED, text("b"));
            }
            file.close();
            assertFails(Reason.CLOSED, () -> file.write(SHARED, text("a")));
            try (ParallelFile reading = ParallelFile.open(world, path, READ)) {
                assertFails(Reason.READ_ONLY, () -> reading.writeAll(OWN, text("a")));
                assertFails(Kind.BUFFER, () -> reading.read(OWN, text("a").asReadOnly()));
            }
        });
        assertThat(path).hasContent("b");
    }

    @Test
    void aPathOfAnotherFileSystemIsNotTakenForOneOnDisk() throws IOException {
        Files.writeString(path, "kept");
        try (FileSystem zip = FileSystems.newFileSystem(folder.resolve("a.zip"), Map.of("create", "true"))) {
            Path namesake = zip.getPath(path.toString());
            assertFails(Reason.BAD_NAME, () -> ParallelFile.delete(namesake));
            Gatun.runLocal(2, world -> assertFails(Reason.BAD_NAME, () -> ParallelFile.open(world, namesake, WRITE)));
        }
        assertThat(path).hasContent("kept");
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void anArenaThatClosesDuringACollectiveAccessFailsItOnAllRanks(String transport) {
        int count = 100_000;
        Gatun.runLocal(3, Map.of("transports", transport), world -> {
            try (ParallelFile file = ParallelFile.open(world, path, READ, WRITE, CREATE)) {
                file.setView(new View(4L * world.rank(), INT, INT.resized(0, 12)));
                file.setAggregation(new Aggregation(2, 256 * 1024));
                Position start = new Position.Offset(0);
                int[] mine =
                        IntStream.range(0, count).map(i -> 3 * i + world.rank()).toArray();
                file.writeAll(start, ofArray(mine));
                for (int trial = 0; trial < 24; trial++) {
                    boolean closes = world.rank() == trial % 3;
                    Datatype type = trial / 3 % 2 == 0 ? INT : INT.resized(0, 8);
                    boolean early = trial < 12;
                    Arena arena = Arena.ofShared();
                    MemorySegment data = arena.allocate(8L * count);
                    if (early && !closes) {
                        world.barrier();
                    }
                    Request access = trial / 6 % 2 == 0
                            ? file.startWriteAll(start, data, 0, count, type)
                            : file.startReadAll(start, data, 0, count, type);
                    if (closes) {
                        Thread.sleep(early ? 0 : 2);
                        arena.close();
                        if (early) {
                            world.barrier();
                        }
                    }
                    // A late close may come after the end.
                    Throwable thrown = catchThrowable(access::await);
                    if (thrown != null) {
                        assertFails(Kind.BUFFER, access::await);
                    }
                    assertThat(world.allReduce(thrown == null ? 0 : 1, Op.SUM)).isIn(3, early ? 3 : 0);
                    if (!closes) {
                        arena.close();
                    }
                }
                int[] back = new int[count];
                file.writeAll(start, ofArray(mine));
                file.readAll(start, ofArray(back));
                assertThat(Arrays.equals(back, mine)).isTrue();
            }
        });
    }
}
