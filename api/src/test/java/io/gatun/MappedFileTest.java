package io.gatun;

import static io.gatun.core.data.Datatype.DOUBLE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.core.Channel;
import io.gatun.core.Exposure;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.data.Datatype;
import io.gatun.core.network.Membership;
import io.gatun.core.reduce.Op;
import io.gatun.core.reduce.Update;
import io.gatun.core.transport.Transport;
import io.gatun.core.transport.TransportHost;
import io.gatun.file.OpenMode;
import io.gatun.file.ParallelFile;
import io.gatun.file.Position;
import io.gatun.internal.wiring.TransportKind;
import io.gatun.verbs.SimulatedFabric;
import io.gatun.verbs.SimulatedHost;
import io.gatun.verbs.transport.SimulatedVerbs;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A buffer in a mapped file that was cut short fails its call, and leaves the JVM and the job working. */
class MappedFileTest {
    private static final int PAGE = 64 * 1024;
    private static final List<Integer> COUNTS = List.of(1, 512, 8 * 1024, 128 * 1024);
    private static final List<Datatype> TYPES = List.of(DOUBLE, DOUBLE.resized(0, 16));

    private final AtomicInteger files = new AtomicInteger();

    @TempDir
    Path folder;

    private interface Case {
        void run(MemorySegment cut, MemorySegment whole, int count, Datatype type) throws Exception;
    }

    /** Memory of which at most the first half is left. */
    private MemorySegment cutShort(Arena arena, long bytes) throws IOException {
        try (FileChannel file =
                FileChannel.open(folder.resolve("m" + files.incrementAndGet()), CREATE_NEW, READ, WRITE)) {
            MemorySegment mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena);
            file.truncate(bytes / 2 / PAGE * PAGE);
            return mapped;
        }
    }

    private void forEachCase(Channel channel, Case body) throws Exception {
        for (int form = 0; form < 4; form++) {
            try (Arena arena = form % 2 == 0 ? Arena.ofConfined() : Arena.ofShared()) {
                for (int count : COUNTS) {
                    for (Datatype type : TYPES) {
                        long bytes = count * type.extent();
                        body.run(
                                cutShort(arena, bytes),
                                form < 2 ? arena.allocate(bytes) : channel.allocate(bytes),
                                count,
                                type);
                    }
                }
            }
        }
    }

    private static void assertCutShort(ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        GatunException.class,
                        e -> assertThat(e.kind()).as(e.toString()).isEqualTo(Kind.BUFFER))
                .hasMessageContaining("cut short");
    }

    private static void run(String transport, ThreadJob.Body body) {
        try (SimulatedFabric fabric = new SimulatedFabric()) {
            ThreadJob job = new ThreadJob(2, Map.of("transports", transport, "interfaces", "lo"));
            for (int rank = 0; rank < 2; rank++) {
                SimulatedHost adapter = fabric.newHost();
                job.withVerbs(
                        new TransportKind("verbs") {
                            @Override
                            public Transport open(TransportHost host, Membership membership) {
                                return SimulatedVerbs.open(host, membership, adapter);
                            }
                        },
                        rank);
            }
            job.run(body);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp", "verbs"})
    void aSendFailsAtBothEnds(String transport) {
        run(transport, rank -> {
            Channel channel = rank.channel();
            forEachCase(channel, (cut, whole, count, type) -> {
                if (channel.rank() == 0) {
                    assertCutShort(() -> channel.send(cut, 0, count, type, 1, 0));
                    Request started = channel.startSend(cut, 0, count, type, 1, 0, SendMode.STANDARD);
                    assertCutShort(started::await);
                    channel.send(whole, 0, count, type, 1, 0);
                } else {
                    assertCutShort(() -> channel.receive(whole, 0, count, type, 0, 0, null));
                    assertCutShort(() -> channel.receive(whole, 0, count, type, 0, 0, null));
                    assertThat(channel.receive(whole, 0, count, type, 0, 0, null))
                            .isEqualTo(8L * count);
                }
            });
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp", "verbs"})
    void aReceiveFailsAndTakesItsMessage(String transport) {
        run(transport, rank -> {
            Channel channel = rank.channel();
            forEachCase(channel, (cut, whole, count, type) -> {
                if (channel.rank() == 0) {
                    for (int i = 0; i < 3; i++) {
                        channel.send(whole, 0, count, type, 1, 0);
                    }
                } else {
                    assertCutShort(() -> channel.receive(cut, 0, count, type, 0, 0, null));
                    assertCutShort(channel.startReceive(cut, 0, count, type, 0, 0)::await);
                    assertThat(channel.receive(whole, 0, count, type, 0, 0, null))
                            .isEqualTo(8L * count);
                }
            });
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp", "verbs"})
    void aOneSidedAccessFails(String transport) {
        run(transport, rank -> {
            Channel channel = rank.channel();
            long bytes = 16L * COUNTS.getLast();
            try (Arena arena = Arena.ofShared();
                    Exposure sound = channel.expose(channel.allocate(bytes));
                    Exposure lost = channel.expose(cutShort(arena, 2 * bytes))) {
                forEachCase(channel, (cut, whole, count, type) -> {
                    if (channel.rank() == 0) {
                        for (int target = 0; target < 2; target++) {
                            assertAccessesFail(sound, cut, count, type, target, 0);
                            assertAccessesFail(lost, whole, count, type, target, bytes);
                        }
                    }
                });
                sound.fence();
            }
        });
    }

    private static void assertAccessesFail(
            Exposure on, MemorySegment local, int count, Datatype type, int to, long at) {
        List<Runnable> accesses = List.of(
                () -> on.put(local, 0, count, type, to, at, type),
                () -> on.get(local, 0, count, type, to, at, type),
                () -> on.accumulate(local, 0, count, type, to, at, type, Update.SUM),
                () -> on.getAccumulate(local, 0, count, type, local, 0, type, to, at, type, Update.MAX));
        for (Runnable access : accesses) {
            assertCutShort(() -> {
                access.run();
                on.flush(to);
            });
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void aCollectiveFailsOnAllWhoNeedTheBuffer(String transport) {
        Gatun.runLocal(
                2,
                Map.of("transports", transport),
                world -> forEachCase(world.channel(), (cut, whole, count, type) -> {
                    MemorySegment own = world.rank() == 0 ? cut : whole;
                    MemorySegment result = world.channel().allocate(whole.byteSize());
                    try (Communicator first = world.duplicate();
                            Communicator second = world.duplicate()) {
                        assertCutShort(() -> first.broadcast(own, 0, count, type, 0));
                        assertCutShort(() -> second.allReduce(own, 0, type, result, 0, type, count, Op.SUM));
                    }
                }));
    }

    @Test
    void aFileAccessFails() {
        Gatun.runLocal(1, Map.of(), world -> {
            try (ParallelFile file =
                    ParallelFile.open(world, folder.resolve("data"), OpenMode.CREATE, OpenMode.READ, OpenMode.WRITE)) {
                forEachCase(world.channel(), (cut, whole, count, type) -> {
                    file.write(Position.at(0), whole, 0, count, type);
                    assertCutShort(() -> file.read(Position.at(0), cut, 0, count, type));
                    assertCutShort(() -> file.write(Position.at(0), cut, 0, count, type));
                });
            }
        });
    }
}
