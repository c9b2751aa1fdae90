package io.gatun;

import static io.gatun.core.data.Datatype.BYTE;
import static io.gatun.core.data.Datatype.LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.bindings.linux.CFunction;
import io.gatun.bindings.linux.Errno;
import io.gatun.core.Borrower;
import io.gatun.core.Channel;
import io.gatun.core.Exposure;
import io.gatun.core.Lender;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Fails the Nth call of each system function that takes a descriptor, a mapping or memory, for every N that a scenario
 * reaches. One failure is a shortage that passes, so the job must go on and give the right results. Only
 * a TCP link that is already agreed on cannot be made again: there the rank must fail with the true cause.
 */
class FaultSweepTest {
    private static final int LONG_BYTES = 300_000;
    private static final int EPOLL_CTL_ADD = 1;

    /** Calls that move data come as often as a rank waits, so only so many of them are failed. */
    private static final int MOST_CALLS = 40;

    private static final Map<String, Integer> ERRORS = new TreeMap<>(Map.ofEntries(
            Map.entry("socket", Errno.EMFILE),
            Map.entry("accept4", Errno.EMFILE),
            Map.entry("connect", Errno.ENOBUFS),
            Map.entry("epoll_ctl", Errno.ENOMEM),
            Map.entry("sendmsg", Errno.ENOBUFS),
            Map.entry("recvmsg", Errno.ENOMEM),
            Map.entry("memfd_create", Errno.ENFILE),
            Map.entry("ftruncate", Errno.EPERM),
            Map.entry("fallocate", Errno.ENOMEM),
            Map.entry("mmap", Errno.ENOMEM),
            Map.entry("malloc", Errno.ENOMEM)));

    enum Scenario {
        MESSAGE(channel -> passOn(channel, MemorySegment.ofArray(new byte[8]))),
        LONG_MESSAGE(channel -> passOn(channel, channel.allocate(LONG_BYTES))),
        LOAN(FaultSweepTest::lend),
        COLLECTIVES(FaultSweepTest::reduceAndExchange),
        WINDOW(FaultSweepTest::get);

        @SuppressWarnings("ImmutableEnumChecker") // None has state.
        final Consumer<Channel> body;

        Scenario(Consumer<Channel> body) {
            this.body = body;
        }
    }

    /** Fails one call, and records which functions were called. */
    private static final class Fault implements CFunction.Faults {
        final Set<String> called = ConcurrentHashMap.newKeySet();
        final String function;
        final AtomicInteger callsLeft;

        Fault(String function, int nth) {
            this.function = function;
            callsLeft = new AtomicInteger(nth);
        }

        @Override
        public int errnoOf(String name, long second) {
            if (!ERRORS.containsKey(name) || (name.equals("epoll_ctl") && second != EPOLL_CTL_ADD)) {
                return 0;
            }
            called.add(name);
            return name.equals(function) && callsLeft.decrementAndGet() == 0 ? ERRORS.get(name) : 0;
        }
    }

    @AfterEach
    void stopFailing() {
        CFunction.inject(null);
    }

    @ParameterizedTest
    @CsvSource({
        "shm, MESSAGE, 2",
        "shm, LONG_MESSAGE, 2",
        "shm, LOAN, 2",
        "shm, COLLECTIVES, 3",
        "shm, WINDOW, 2",
        "tcp, MESSAGE, 2",
        "tcp, LONG_MESSAGE, 2",
        "tcp, WINDOW, 2"
    })
    void theJobGoesOnOrEndsWithTheTrueCause(String transports, Scenario scenario, int ranks)
            throws InterruptedException {
        Fault none = new Fault("", 0);
        assertThat(run(transports, scenario, ranks, none)).isEmpty();
        assertThat(none.called).contains("socket", "accept4");
        List<String> failures = new ArrayList<>();
        for (String function : ERRORS.keySet()) {
            boolean reached = none.called.contains(function);
            for (int nth = 1; reached && nth <= MOST_CALLS; nth++) {
                Fault fault = new Fault(function, nth);
                String failure = run(transports, scenario, ranks, fault);
                boolean mayEnd = transports.equals("tcp")
                        && Set.of("epoll_ctl", "malloc").contains(function);
                if (!failure.isEmpty() && !(mayEnd && failure.contains(function + " failed"))) {
                    failures.add(function + " number " + nth + ": " + failure);
                }
                reached = fault.callsLeft.get() <= 0;
            }
        }
        assertThat(String.join("\n", failures)).isEmpty();
    }

    /** Returns what went wrong, if anything did. */
    private static String run(String transports, Scenario scenario, int ranks, Fault fault)
            throws InterruptedException {
        CyclicBarrier started = new CyclicBarrier(ranks, () -> CFunction.inject(fault));
        CyclicBarrier ended = new CyclicBarrier(ranks, () -> CFunction.inject(null));
        ThreadJob job = new ThreadJob(ranks, Map.of("transports", transports, "interfaces", "lo"));
        CompletableFuture<Void> outcome = CompletableFuture.runAsync(
                () -> job.run(rank -> {
                    started.await();
                    scenario.body.accept(rank.channel());
                    ended.await();
                }),
                Thread.ofPlatform().daemon()::start);
        try {
            outcome.get(20, TimeUnit.SECONDS);
            return "";
        } catch (ExecutionException e) {
            return e.getCause().toString();
        } catch (TimeoutException e) {
            return "it hangs: "
                    + Thread.getAllStackTraces().values().stream()
                            .map(Arrays::toString)
                            .filter(stack -> stack.contains("ThreadJob"))
                            .toList();
        } finally {
            CFunction.inject(null);
        }
    }

    private static void assertFilled(MemorySegment data, int value) {
        byte[] expected = new byte[(int) data.byteSize()];
        MemorySegment.ofArray(expected).fill((byte) value);
        assertThat(data.mismatch(MemorySegment.ofArray(expected))).isEqualTo(-1);
    }

    private static void passOn(Channel channel, MemorySegment data) {
        int other = 1 - channel.rank();
        for (int turn = 0; turn < 2; turn++) {
            if (channel.rank() == turn) {
                channel.send(data.fill((byte) (turn + 1)), 0, data.byteSize(), BYTE, other, 0);
            } else {
                channel.receive(data, 0, data.byteSize(), BYTE, other, 0, null);
                assertFilled(data, turn + 1);
            }
        }
    }

    private static void lend(Channel channel) {
        if (channel.rank() == 0) {
            Lender lender = channel.newLender();
            lender.start(channel.allocate(LONG_BYTES).fill((byte) 7), 1, 0);
            lender.await();
        } else {
            Borrower borrower = channel.newBorrower();
            assertFilled(borrower.borrow(0, 0), 7);
            borrower.release();
        }
    }

    private static void reduceAndExchange(Channel channel) {
        Communicator world = new Communicator(channel);
        MemorySegment in = channel.allocate(LONG_BYTES).fill((byte) 1);
        MemorySegment out = channel.allocate(LONG_BYTES);
        world.allReduce(in, out, LONG, Op.SUM);
        assertFilled(out, channel.size());
        world.allToAll(in, out);
        assertFilled(out, 1);
    }

    private static void get(Channel channel) {
        // The window's memory has a chunk to itself, so that its gate needs another.
        MemorySegment exposed = channel.allocate(2 << 20);
        exposed.set(JAVA_LONG, 0, 100 + channel.rank());
        try (Exposure exposure = channel.expose(exposed)) {
            MemorySegment word = MemorySegment.ofArray(new long[1]);
            exposure.get(word, 1 - channel.rank(), 0);
            exposure.flushAll();
            assertThat(word.get(JAVA_LONG, 0)).isEqualTo(101 - channel.rank());
            passOn(channel, word);
        }
    }
}
