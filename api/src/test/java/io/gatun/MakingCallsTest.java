package io.gatun;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.file.OpenMode;
import io.gatun.file.ParallelFile;
import io.gatun.file.Position;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What calls that make things leave behind when they are refused or interrupted, or their result is dropped. */
class MakingCallsTest {
    private static final Map<String, String> LOOPBACK = Map.of("interfaces", "lo");

    @TempDir
    Path folder;

    private static void assertFails(Kind kind, Runnable call) {
        assertThatThrownBy(call::run).hasFieldOrPropertyWithValue("kind", kind);
    }

    @Test
    void aCallThatOneRankIsRefusedLeavesItInStep() {
        Gatun.runLocal(2, world -> {
            Communicator inter = world.split(world.rank(), 0).orElseThrow().createInter(0, world, 1 - world.rank(), 0);
            if (world.rank() == 0) {
                try (Arena confined = Arena.ofConfined()) {
                    assertFails(Kind.BUFFER, () -> Window.create(world, confined.allocate(8)));
                }
                assertThatNullPointerException().isThrownBy(() -> ParallelFile.open(world, null, OpenMode.READ));
                assertFails(Kind.GROUP, () -> inter.create(world.group()));
                world.channel()
                        .newTask(() -> {
                            assertFails(Kind.STATE, () -> Window.dynamic(world));
                            assertFails(Kind.STATE, () -> inter.merge(false));
                            assertFails(Kind.STATE, world::disconnect);
                            return true;
                        })
                        .run();
            }
            assertThat(world.duplicate().allReduce(1, Op.SUM)).isEqualTo(2);
            assertThat(inter.merge(false).allReduce(1, Op.SUM)).isEqualTo(2);
        });
    }

    @Test
    void aWindowOutlivesTheRevocationOfItsCommunicator() {
        Gatun.runLocal(2, world -> {
            Communicator parent = world.duplicate();
            try (Window window = Window.allocate(parent, 8)) {
                world.barrier();
                parent.revoke();
                window.access().signal(0, 0, 1);
                window.fence();
                assertThat(window.memory().get(ValueLayout.JAVA_LONG, 0)).isEqualTo(world.rank() == 0 ? 2 : 0);
            }
        });
    }

    @Test
    void anInterruptedThreadSpawnsAndWaitsForTheChildWhenItCloses() {
        Gatun.runLocal(1, LOOPBACK, world -> {
            Thread.currentThread().interrupt();
            Communicator child = world.spawn(
                    0, Program.of(1, "java", "-XX:TieredStopAtLevel=1", SpawnTest.Child.class.getName(), "talk"));
            PortsTest.talk(child);
            child.disconnect();
            world.job().close();
            assertThat(Thread.interrupted()).isTrue();
        });
    }

    @Test
    void anInterruptedAcceptLeavesItsCallerForTheNextWhichMayIgnoreInterrupts() {
        Gatun.runLocal(1, LOOPBACK, world -> {
            Port port = world.job().openPort();
            CompletableFuture<Void> client = CompletableFuture.runAsync(
                    () -> Gatun.runLocal(
                            1, LOOPBACK, own -> own.connect(port.name(), 0).disconnect()),
                    task -> Thread.ofPlatform().daemon().start(task));
            Thread.sleep(200);
            Thread.currentThread().interrupt();
            assertFails(Kind.INTERRUPTED, () -> world.accept(port, 0));
            world.job().ignoreInterruptsInJoins();
            world.accept(port, 0).disconnect();
            assertThat(Thread.interrupted()).isTrue();
            client.get();
        });
    }

    @Test
    void aDroppedFileAndWindowAreCollected() {
        Path path = folder.resolve("dropped");
        Gatun.runLocal(2, world -> {
            WeakReference<Object> memory = useAndDrop(world, path);
            world.barrier();
            for (int i = 0; i < 50 && world.allReduce(isHeld(memory, path) ? 1 : 0, Op.MAX) > 0; i++) {
                System.gc();
                Thread.sleep(20);
            }
            assertThat(descriptorsOf(path)).isZero();
            assertThat(memory.get()).isNull();
        });
    }

    private static WeakReference<Object> useAndDrop(Communicator world, Path path) throws IOException {
        ParallelFile file = ParallelFile.open(world, path, OpenMode.WRITE, OpenMode.CREATE);
        file.startWrite(Position.OWN, MemorySegment.ofArray(new byte[8]), 0, 8, Datatype.BYTE)
                .await();
        assertThat(descriptorsOf(path)).isPositive();
        file.sync();
        Window window = Window.allocate(world, 1 << 20);
        window.fence();
        return new WeakReference<>(window.memory().scope());
    }

    private static boolean isHeld(WeakReference<Object> memory, Path path) throws IOException {
        return !memory.refersTo(null) || descriptorsOf(path) > 0;
    }

    private static int descriptorsOf(Path path) throws IOException {
        int count = 0;
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                count += Files.readSymbolicLink(descriptor.toPath()).equals(path) ? 1 : 0;
            } catch (NoSuchFileException closedMeanwhile) {
                // Then it is not held.
            }
        }
        return count;
    }
}
