package io.gatun.hangs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.Gatun.RankBody;
import io.gatun.Port;
import io.gatun.Requests;
import io.gatun.Window;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.data.Datatype;
import io.gatun.core.engine.Engine;
import io.gatun.core.reduce.Op;
import io.gatun.file.OpenMode;
import io.gatun.file.ParallelFile;
import io.gatun.file.Position;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Jobs that cannot go on are ended, and no others. They mostly sleep, so all run at once. The package is not one of the
 * library's, whose frames reports leave out.
 */
class DeadlockTest {
    /** Longer than it takes to prove a deadlock in a collective. */
    private static final long LONG_MILLIS = 5000;

    private static final String HERE = ", at DeadlockTest.java:\\d+";

    @TempDir
    Path folder;

    private final List<DynamicTest> tests = new ArrayList<>();

    private static MemorySegment ints(int count) {
        return MemorySegment.ofArray(new int[count]);
    }

    private static void receiveFromOther(Communicator world) {
        world.receive(ints(1), 1 - world.rank(), 7);
    }

    private static RankBody ranks(RankBody... bodies) {
        return world -> bodies[world.rank()].run(world);
    }

    private static RankBody funneled(RankBody body) {
        return world -> {
            world.job().declareFunneled();
            body.run(world);
        };
    }

    private static CompletableFuture<Void> start(Runnable job) {
        return CompletableFuture.runAsync(
                job, task -> Thread.ofPlatform().daemon().start(task));
    }

    private void add(String name, Runnable check) {
        CompletableFuture<Void> outcome = start(check);
        tests.add(DynamicTest.dynamicTest(name, () -> outcome.get(100, TimeUnit.SECONDS)));
    }

    private static Map<String, String> over(String transport) {
        return Map.of("transports", transport, "interfaces", "lo", "crowded", "true");
    }

    private void ends(String name, int ranks, RankBody body, String... lines) {
        for (String transport : List.of("shm", "tcp")) {
            add(name + " ends over " + transport, () -> {
                assertReport(
                        catchThrowableOfType(
                                GatunException.class, () -> Gatun.runLocal(ranks, over(transport), funneled(body))),
                        lines);
            });
        }
    }

    private static void assertReport(GatunException failure, String... lines) {
        assertThat(failure).as("a failure").isNotNull();
        assertThat(failure.kind()).as("%s", failure).isEqualTo(Kind.DEADLOCK);
        for (String line : lines) {
            assertThat(failure.getMessage()).containsPattern("(?m)^  " + line + "$");
        }
    }

    private void goesOn(String name, RankBody body) {
        add(name + " goes on", () -> Gatun.runLocal(2, over("shm"), body));
    }

    @TestFactory
    Stream<DynamicTest> jobs() {
        messages();
        collectivesAndWindows();
        slowJobs();
        jobsThatMayBeRescued();
        jobsWithNoLauncher();
        return tests.stream();
    }

    /** The adapter reads the long message and polls the lock, and neither takes a frame. */
    @Test
    @Tag("rdma")
    void aDeadlockEndsAJobOverVerbs() {
        RankBody body = funneled(world -> {
            int other = 1 - world.rank();
            Window window = Window.allocate(world, 1 << 16);
            world.sendReceive(window.memory(), other, world.channel().allocate(1 << 16), other, 0);
            if (world.rank() == 0) {
                window.lock(0, Window.Lock.EXCLUSIVE);
            }
            world.barrier();
            ranks(DeadlockTest::receiveFromOther, _ -> window.lock(0, Window.Lock.EXCLUSIVE))
                    .run(world);
        });
        assertReport(
                catchThrowableOfType(
                        GatunException.class, () -> Gatun.runLocal(2, Map.of("transports", "verbs"), body)),
                "rank 0 waits in recv from rank 1, tag 7" + HERE,
                "rank 1 waits in lock, for a change at rank 0" + HERE);
    }

    private void messages() {
        ends(
                "a wrong tag",
                2,
                world -> {
                    world.send(ints(2), 1 - world.rank(), 8);
                    receiveFromOther(world);
                },
                "rank 0 waits in recv from rank 1, tag 7" + HERE,
                "rank 1 has an unmatched message from rank 0, tag 8, of 8 bytes");
        ends(
                "two long sends, after traffic of every size",
                2,
                world -> {
                    int other = 1 - world.rank();
                    for (int count = 1; count <= 1 << 20; count *= 16) {
                        world.sendReceive(ints(count), other, ints(count), other, 0);
                        MemorySegment shared = world.channel().allocate(8L * count);
                        world.sendReceive(shared.asSlice(0, 4L * count), other, shared.asSlice(4L * count), other, 0);
                    }
                    world.send(world.channel().allocate(1 << 20), other, 3);
                },
                "rank 1 waits in send to rank 0, tag 3" + HERE,
                "rank 0 has an unmatched message from rank 1, tag 3, of 1048576 bytes");
        ends(
                "a probe, requests and a rank that has left",
                4,
                ranks(
                        world -> world.probe(1, Communicator.ANY_TAG),
                        world -> {
                            Request _ = world.startReceive(ints(1), 0, 5);
                            world.startReceive(ints(1), 1, 4).await();
                        },
                        world -> Requests.awaitAny(world.job(), new Request[] {
                            world.startReceive(ints(1), 0, 1), null, world.startReceive(ints(1), 1, 2)
                        }),
                        _ -> {}),
                "rank 0 waits in probe of rank 1, any tag" + HERE,
                "rank 1 waits in await, for recv from rank 1, tag 4" + HERE,
                "rank 1 has an unmatched recv from rank 0, tag 5",
                "rank 2 waits in awaitAny, for recv from rank 0, tag 1 or recv from rank 1, tag 2" + HERE,
                "rank 3 has closed the job");
        ends(
                "a wait after file accesses on another thread",
                2,
                world -> {
                    Path path = folder.resolve(world.job().transportTo(1 - world.rank()));
                    try (ParallelFile file = ParallelFile.open(world, path, OpenMode.CREATE, OpenMode.WRITE)) {
                        file.startWrite(Position.at(0), ints(1), 0, 4, Datatype.BYTE)
                                .await();
                    }
                    receiveFromOther(world);
                },
                "rank 0 waits in recv from rank 1, tag 7" + HERE);
        ends(
                "a wrong communicator",
                2,
                world -> {
                    Communicator reversed = world.split(0, -world.rank()).orElseThrow();
                    world.send(ints(1), 1 - world.rank(), 7);
                    receiveFromOther(reversed);
                },
                "rank 0 waits in recv from rank 0 \\(rank 1 of the job\\), tag 7, on communicator \\w{4}" + HERE,
                "rank 0 has an unmatched message from rank 1, tag 7, of 4 bytes");
        ends(
                "a close",
                2,
                world -> {
                    Request _ = world.startSend(ints(1), 0, 1, Datatype.INT, 1 - world.rank(), 9, SendMode.SYNCHRONOUS);
                    if (world.rank() == 1) {
                        world.receive(ints(1), 1, 0);
                    }
                    world.job().close();
                },
                "rank 0 waits in close, for its messages to be received" + HERE);
    }

    private void collectivesAndWindows() {
        ends(
                "a missing barrier",
                4,
                world -> {
                    world.allReduce(1, Op.SUM);
                    if (world.rank() == 0) {
                        receiveFromOther(world);
                    }
                    world.barrier();
                },
                "rank 0 waits in recv from rank 1, tag 7" + HERE,
                ".*rank.* waits in barrier, which needs rank 0" + HERE);
        ends(
                "a missing fence, after puts",
                2,
                world -> {
                    Window window = Window.allocate(world, 1 << 20);
                    window.access().put(world.channel().allocate(1 << 20), 1 - world.rank(), 0);
                    ranks(_ -> window.fence(), DeadlockTest::receiveFromOther).run(world);
                },
                "rank 0 waits in fence" + HERE);
        ends(
                "a lock that is never released, and a signal",
                3,
                world -> {
                    Window window = Window.allocate(world, 64);
                    if (world.rank() == 0) {
                        window.lock(0, Window.Lock.EXCLUSIVE);
                    }
                    world.barrier();
                    ranks(
                                    DeadlockTest::receiveFromOther,
                                    _ -> window.lock(0, Window.Lock.EXCLUSIVE),
                                    _ -> window.access().awaitSignal(0, 8, 1))
                            .run(world);
                },
                "rank 1 waits in lock, for a change at rank 0" + HERE,
                "rank 2 waits in awaitSignal, for the signal at offset 8 to reach 1" + HERE);
        add(
                "a mismatch is explained as one",
                () -> assertThatThrownBy(() ->
                                Gatun.runLocal(2, over("tcp"), funneled(world -> world.broadcast(0, 1 - world.rank()))))
                        .hasMessageContaining("the ranks' calls do not agree"));
    }

    private static void sendLate(Communicator world) throws InterruptedException {
        Thread.sleep(LONG_MILLIS);
        world.send(ints(1), 1 - world.rank(), 7);
    }

    private void slowJobs() {
        goesOn("a rank that computes", funneled(ranks(DeadlockTest::sendLate, DeadlockTest::receiveFromOther)));
        goesOn("ranks that take turns", funneled(world -> {
            for (int turn = 0; turn < 4; turn++) {
                Thread.sleep(turn % 2 == world.rank() ? 1300 : 0);
                world.sendReceive(ints(1), 1 - world.rank(), ints(1), 1 - world.rank(), 0);
            }
        }));
        goesOn("a condition with a deadline", funneled(world -> {
            long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LONG_MILLIS);
            world.channel().awaitUntil(() -> System.nanoTime() - deadline > 0);
        }));
        goesOn("steps with a deadline", funneled(world -> {
            long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LONG_MILLIS);
            world.channel().newTask(() -> System.nanoTime() - deadline > 0).run();
        }));
        goesOn("an errand, such as a slow file access,", funneled(world -> {
            CompletableFuture<Void> errand =
                    start(Engine.inspectorOf(world.channel()).errand(() -> rescue(world)));
            receiveFromOther(world);
            errand.join();
        }));
    }

    /** Sends late from a thread that has not called before. */
    private static void rescue(Communicator world) {
        try {
            sendLate(world);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static void awaitRescue(Communicator world) {
        CompletableFuture<Void> rescuer = start(() -> rescue(world));
        receiveFromOther(world);
        rescuer.join();
    }

    private void jobsThatMayBeRescued() {
        goesOn("a job that promised nothing", DeadlockTest::awaitRescue);
        goesOn(
                "a job in which one rank promised",
                ranks(funneled(DeadlockTest::awaitRescue), DeadlockTest::awaitRescue));
        goesOn("a rank that is not alone", world -> {
            world.job().declareFunneledWhileAlone();
            awaitRescue(world);
        });
        goesOn("a broken promise", funneled(world -> {
            start(() -> world.tryProbe(0, 0)).join();
            awaitRescue(world);
        }));
        goesOn("an open port", funneled(world -> {
            try (Port _ = world.job().openPort()) {
                awaitRescue(world);
            }
        }));
        CompletableFuture<String> portName = new CompletableFuture<>();
        add(
                "a job that waits for another goes on",
                () -> Gatun.runLocal(1, over("shm"), funneled(world -> {
                    Communicator other;
                    try (Port port = world.job().openPort()) {
                        portName.complete(port.name());
                        other = world.accept(port, 0);
                    }
                    other.receive(ints(1), Communicator.ANY_SOURCE, 7);
                })));
        add(
                "that other job goes on",
                () -> Gatun.runLocal(1, over("shm"), world -> {
                    Communicator other = world.connect(portName.get(), 0);
                    Thread.sleep(LONG_MILLIS);
                    other.send(ints(1), 0, 7);
                }));
        for (String policy : List.of("report", "ignore")) {
            add(
                    "a job under " + policy + " goes on",
                    () -> Gatun.runLocal(2, Map.of("deadlock", policy), funneled(DeadlockTest::awaitRescue)));
        }
    }

    private void jobsWithNoLauncher() {
        for (String transport : List.of("shm", "tcp")) {
            add("an embedded job ends over " + transport, () -> {
                RankBody ring = world -> world.receive(ints(1), (world.rank() + 1) % 3, 7);
                List<GatunException> failures = embedded(3, transport, ring).stream()
                        .map(rank -> (GatunException) catchThrowableOfType(RuntimeException.class, rank::join)
                                .getCause())
                        .toList();
                assertReport(
                        failures.getFirst(),
                        "rank 0 waits in recv from rank 1, tag 7" + HERE,
                        "rank 2 waits in recv from rank 0, tag 7" + HERE);
                assertThat(failures).map(GatunException::kind).isSubsetOf(Kind.DEADLOCK, Kind.PEER);
            });
            add(
                    "a slow embedded job goes on over " + transport,
                    () -> embedded(2, transport, ranks(DeadlockTest::receiveFromOther, DeadlockTest::sendLate))
                            .forEach(CompletableFuture::join));
        }
    }

    private static List<CompletableFuture<Void>> embedded(int size, String transport, RankBody body) {
        Map<String, String> settings = new HashMap<>(over(transport));
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            settings.put("rendezvous", "127.0.0.1:" + free.getLocalPort());
        } catch (IOException e) {
            throw new AssertionError(e);
        }
        List<CompletableFuture<Void>> ranks = new ArrayList<>();
        while (ranks.size() < size) {
            Gatun.Builder builder =
                    Gatun.builder().rank(ranks.size()).size(size).secret("a test's secret");
            settings.forEach(builder::setting);
            ranks.add(start(() -> {
                try (Gatun job = builder.join()) {
                    funneled(body).run(job.world());
                } catch (GatunException e) {
                    throw e;
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
            }));
        }
        return ranks;
    }

    @Test
    void anInterruptedLocalJobSaysWhereItsRanksWere() {
        Thread test = Thread.currentThread();
        RankBody interrupter = world -> {
            world.send(ints(1), 0, 8);
            world.receive(ints(1), 0, 0);
            test.interrupt();
            world.receive(ints(1), 0, 0);
        };
        RankBody misled = world -> {
            world.probe(1, 8);
            world.send(ints(1), 1, 0);
            receiveFromOther(world);
        };
        assertThatThrownBy(() -> Gatun.runLocal(2, ranks(misled, interrupter)))
                .hasMessageContaining("rank 0 has an unmatched message from rank 1, tag 8");
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void aBadPolicyIsQuoted() {
        assertThatThrownBy(() -> Gatun.runLocal(1, Map.of("deadlock", "kill"), _ -> {}))
                .hasMessage("GATUN_DEADLOCK is 'kill', but must be end, report or ignore");
    }
}
