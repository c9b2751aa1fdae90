package io.gatun;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.core.GatunException;
import io.gatun.core.Request;
import io.gatun.core.engine.Engine;
import io.gatun.core.engine.progress.PausePoint;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Errors that strike inside the engine. */
class StackOverflowTest {
    private static MemorySegment word() {
        return MemorySegment.ofArray(new int[1]);
    }

    /** Tries the call with no room on the stack, and then with ever more. */
    @SuppressWarnings("InfiniteRecursion") // The overflow is what ends it.
    private static void dive(Runnable call) {
        try {
            dive(call);
        } catch (StackOverflowError e) {
            call.run();
        }
    }

    /** Has the calling thread throw once at a place in the engine. */
    private static void failAt(Communicator world, PausePoint place, Error error) {
        Thread caller = Thread.currentThread();
        AtomicBoolean due = new AtomicBoolean(true);
        Engine.inspectorOf(world.channel()).pauseWith(point -> {
            if (point == place && caller.equals(Thread.currentThread()) && due.getAndSet(false)) {
                throw error;
            }
        });
    }

    @Test
    void anOverflowAtEveryDepthOfAPollLeavesAWorkingRank() {
        Gatun.runLocal(2, world -> {
            for (int round = 0; round < 6; round++) {
                world.barrier();
                if (world.rank() == 0) {
                    int[] got = {-1};
                    Request answer = world.startReceive(MemorySegment.ofArray(got), 1, 1);
                    Runnable poll = round % 2 == 0 ? answer::test : () -> world.tryProbe(1, 9);
                    for (int i = 0; i < 30; i++) {
                        poll.run();
                    }
                    dive(poll);
                    world.send(word(), 1, 0);
                    answer.await();
                    assertThat(got).containsExactly(round);
                } else {
                    world.receive(word(), 0, 0);
                    world.send(MemorySegment.ofArray(new int[] {round}), 0, 1);
                }
            }
        });
    }

    @Test
    void theEngineGoesOnThoughTheThreadThatLeftItLockedNeverCallsAgain() {
        CountDownLatch delivered = new CountDownLatch(1);
        Gatun.runLocal(2, world -> {
            MemorySegment large = MemorySegment.ofArray(new byte[1 << 20]);
            Request receive = world.rank() == 0 ? world.startReceive(large, 1, 0) : null;
            if (receive != null) {
                failAt(world, PausePoint.ENTERED, new StackOverflowError());
                assertThatThrownBy(() -> world.send(word(), 1, 0)).isInstanceOf(StackOverflowError.class);
                assertThat(delivered.await(1, TimeUnit.MINUTES)).isTrue();
                receive.await();
            } else {
                Thread.sleep(100);
                world.send(large, 0, 0);
                delivered.countDown();
            }
        });
    }

    @Test
    void anErrorInTheMiddleOfAChangeFailsTheRankWithThatCause() {
        Gatun.runLocal(2, world -> {
            world.barrier();
            if (world.rank() == 0) {
                failAt(world, PausePoint.ENDING, new OutOfMemoryError("Java heap space"));
                assertThatThrownBy(() -> world.send(word(), Communicator.NO_RANK, 0))
                        .isInstanceOf(OutOfMemoryError.class);
                assertThatThrownBy(() -> world.receive(word(), 1, 0))
                        .hasFieldOrPropertyWithValue("kind", GatunException.Kind.RESOURCE)
                        .hasMessageContaining("rank 0 cannot go on after java.lang.OutOfMemoryError");
                assertThat(world.failed().size()).isZero();
            } else {
                assertThatThrownBy(() -> world.receive(word(), 0, 0)).hasMessageContaining("rank 0 died");
            }
        });
    }
}
