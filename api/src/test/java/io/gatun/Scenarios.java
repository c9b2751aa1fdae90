package io.gatun;

import static io.gatun.Patterns.array;
import static io.gatun.Patterns.check;
import static io.gatun.Patterns.exchange;
import static io.gatun.Patterns.fill;
import static io.gatun.Patterns.receive;
import static io.gatun.Patterns.startReceive;
import static io.gatun.Patterns.startSend;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.ProcessJob.Cues;
import io.gatun.ProcessJob.Scenario;
import io.gatun.bindings.linux.CFunction;
import io.gatun.core.Channel;
import io.gatun.core.Request;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Programs for the ranks of a {@link ProcessJob}. */
final class Scenarios {
    private Scenarios() {}

    /** Everyone talks to everyone, and says how. Then each waits for a message that never comes, from rank 0 or 1. */
    static final class Survey implements Scenario {
        @Override
        public void run(Gatun job, Cues cues) {
            Channel channel = job.world().channel();
            Patterns.exchangeWithAll(channel, 1 << 20);
            List<String> transports = new ArrayList<>();
            for (int rank = 0; rank < channel.size(); rank++) {
                transports.add(job.transportTo(rank));
            }
            IO.println(String.join(" ", transports));
            receive(channel, array(8), channel.rank() == 0 ? 1 : 0, 1);
        }
    }

    /** Two ranks with so much in flight that every buffer fills while rank 1 is stopped. */
    static final class Pause implements Scenario {
        private static final long BYTES = 64 << 20;

        /** Made before the job is joined. */
        private final List<Long> handlers = signalHandlers();

        /** Lets rank 1 ask for a large message, and stops it before rank 0 can send any of it. */
        static void stall(ProcessJob job) throws IOException, InterruptedException {
            job.cue(0);
            job.expect(0, "started");
            job.signal(0, "STOP");
            job.cue(1);
            job.expect(1, "started");
            job.signal(1, "STOP");
            job.signal(0, "CONT");
        }

        static void drive(ProcessJob job, int seconds) throws IOException, InterruptedException {
            stall(job);
            Thread.sleep(seconds * 1000L);
            assertThat(job.isQuiet(0)).as("rank 0 still waits").isTrue();
            job.signal(1, "CONT");
            job.expectAll("all arrived");
        }

        @Override
        public void run(Gatun job, Cues cues) throws InterruptedException {
            Channel channel = job.world().channel();
            int peer = 1 - channel.rank();
            exchange(channel, peer, 1 << 20);
            IO.println(handlers.equals(signalHandlers()) ? "signal handlers unchanged" : "signal handlers changed");
            IO.println("connected by " + job.transportTo(peer));

            MemorySegment buffer = fill(Arena.ofAuto().allocate(BYTES), channel.rank());
            cues.await();
            if (channel.rank() == 1) {
                channel.probe(peer, 1);
            }
            Request request =
                    channel.rank() == 0 ? startSend(channel, buffer, peer, 1) : startReceive(channel, buffer, peer, 1);
            IO.println("started");
            request.await();
            check(buffer, 0);
            exchange(channel, peer, 8);
            IO.println("all arrived");
            receive(channel, array(8), peer, 2);
        }

        private static List<Long> signalHandlers() {
            CFunction sigaction = CFunction.returningInt("sigaction");
            List<Long> handlers = new ArrayList<>();
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment action = arena.allocate(JAVA_LONG, 32);
                for (int signal = 1; signal < 32; signal++) {
                    sigaction.call(signal, 0, action.address());
                    handlers.add(action.get(JAVA_LONG, 0));
                }
            }
            return handlers;
        }
    }
}
