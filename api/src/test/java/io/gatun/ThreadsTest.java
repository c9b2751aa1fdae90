package io.gatun;

import static io.gatun.Patterns.array;
import static io.gatun.Patterns.check;
import static io.gatun.Patterns.fill;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Request;
import io.gatun.core.reduce.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Many threads in each rank, and interrupts, as a program sees them. */
@ParameterizedClass
@CsvSource({"shm, false", "shm, true", "tcp, false", "tcp, true"})
class ThreadsTest {
    private static final int THREADS = 8;
    private static final int LONG = 1 << 20;

    private final Map<String, String> settings;
    private final boolean virtual;

    ThreadsTest(String transport, boolean virtual) {
        settings = Map.of("transports", transport);
        this.virtual = virtual;
    }

    private record Worker(Thread thread, FutureTask<Boolean> outcome) {
        /** Waits until the thread sleeps in the library, or has ended. */
        void interruptAsleep() {
            while (thread.isAlive() && LockSupport.getBlocker(thread) == null) {
                LockSupport.parkNanos(1_000_000);
            }
            thread.interrupt();
        }

        /** Returns whether the thread's flag was set at its end. */
        boolean join() throws InterruptedException, ExecutionException {
            return outcome.get();
        }
    }

    private Worker start(Runnable work) {
        FutureTask<Boolean> outcome = new FutureTask<>(() -> {
            work.run();
            return Thread.currentThread().isInterrupted();
        });
        return new Worker((virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(outcome), outcome);
    }

    @Test
    void eightThreadsOfEachRankSendReceiveAndReduceAtOnce() {
        Gatun.runLocal(2, settings, world -> {
            List<Worker> workers = new ArrayList<>();
            for (int thread = 0; thread < THREADS; thread++) {
                int tag = thread;
                Communicator own = world.duplicate();
                workers.add(start(() -> converse(world, own, tag)));
            }
            for (Worker worker : workers) {
                worker.join();
            }
        });
    }

    /** Threads that wake up crowd the carriers, and must not keep the engine's owner from getting one back. */
    @Test
    void threadsThatSleepAndWakeDoNotStarveEachOther() {
        for (int job = 0; job < (virtual ? 20 : 1); job++) {
            Gatun.runLocal(2, settings, world -> {
                List<Worker> workers = new ArrayList<>();
                for (int thread = 0; thread < THREADS; thread++) {
                    int late = thread;
                    Communicator own = world.duplicate();
                    workers.add(start(() -> {
                        for (int round = 0; round < 2 * THREADS; round++) {
                            LockSupport.parkNanos(round % THREADS == late ? 3_000_000 : 0);
                            assertThat(own.allReduce(round, Op.SUM)).isEqualTo(2 * round);
                        }
                    }));
                }
                for (Worker worker : workers) {
                    worker.join();
                }
            });
        }
    }

    private static void converse(Communicator world, Communicator own, int tag) {
        int peer = 1 - world.rank();
        try (Arena confined = Arena.ofConfined()) {
            List<MemorySegment> memory = List.of(
                    array(2 * LONG),
                    confined.allocate(2 * LONG),
                    world.channel().allocate(2 * LONG));
            for (int round = 0; round < 60; round++) {
                int bytes = round % 10 == tag ? LONG : round * round * tag;
                long seed = 2 * (100L * tag + round);
                MemorySegment out = fill(memory.get(round % 3).asSlice(0, bytes), seed + world.rank());
                MemorySegment in = memory.get((round / 3 + peer) % 3).asSlice(LONG, bytes);
                if (round % 2 == 0) {
                    world.sendReceive(out, peer, in, round % 4 == 0 ? peer : Communicator.ANY_SOURCE, tag);
                } else {
                    Request.awaitAll(world.startSend(out, peer, tag), world.startReceive(in, peer, tag));
                }
                check(in, seed + peer);
                assertThat(own.allReduce(seed + world.rank(), Op.SUM)).isEqualTo(2 * seed + 1);
            }
        }
    }

    private static void assertInterrupted(Runnable call) {
        assertThatThrownBy(call::run)
                .isInstanceOf(GatunException.class)
                .hasFieldOrPropertyWithValue("kind", Kind.INTERRUPTED);
    }

    @Test
    void anInterruptEndsAWaitForAMessageAndLosesNothing() {
        Gatun.runLocal(2, settings, world -> {
            if (world.rank() == 1) {
                world.barrier();
                world.send(fill(array(LONG), 1), 0, 1);
                world.send(fill(array(LONG), 2), 0, 2);
                return;
            }
            MemorySegment first = array(LONG);
            MemorySegment second = array(LONG);
            Request request = world.startReceive(second, 1, 2);
            for (Runnable call : List.<Runnable>of(
                    () -> world.receive(array(LONG), 1, 1),
                    () -> world.probe(Communicator.ANY_SOURCE, 1),
                    () -> world.take(1, 1),
                    request::await)) {
                Worker worker = start(() -> assertInterrupted(call));
                worker.interruptAsleep();
                assertThat(worker.join()).isTrue();
            }
            world.barrier();
            world.receive(first, 1, 1);
            request.await();
            check(first, 1);
            check(second, 2);
        });
    }

    @Test
    void callsThatOtherRanksDependOnOutlastAnInterrupt() {
        Gatun.runLocal(2, settings, world -> {
            int peer = 1 - world.rank();
            MemorySegment in = array(LONG);
            Runnable send = world.rank() == 0
                    ? () -> world.send(fill(array(LONG), 7), peer, 1)
                    : () -> check(in.asSlice(0, world.receive(in, peer, 1)), 7);
            for (Runnable call : List.<Runnable>of(
                    send,
                    () -> check(in.asSlice(0, world.sendReceive(fill(array(LONG), 8), peer, in, peer, 2)), 8),
                    () -> assertThat(world.allReduce(3, Op.SUM)).isEqualTo(6),
                    () -> assertThat(world.agree(true)).isTrue())) {
                if (world.rank() == 0) {
                    Worker worker = start(call);
                    worker.interruptAsleep();
                    world.send(array(0), peer, 0);
                    assertThat(worker.join()).isTrue();
                } else {
                    world.receive(array(0), peer, 0);
                    call.run();
                }
            }
        });
    }
}
