package io.gatun.shm;

import static io.gatun.bindings.linux.RawMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.transport.Link;
import java.lang.foreign.Arena;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DuplexTest {
    private static final int RING = 512;

    /** Sends numbered frames, every word of which would pass for a header, and checks those of the other side. */
    private static final class Side {
        final Duplex frames;
        final long frameCount;
        long sent;
        long received;

        Side(long address, int side, long frameCount) {
            frames = new Duplex(address, RING, side);
            this.frameCount = frameCount;
        }

        int words(long number) {
            long mixed = (number * 0x9e3779b97f4a7c15L) >>> 40;
            return (int) (mixed % 3 == 0 ? mixed / 3 % (frames.maxFrameBytes() / 4 + 1) : mixed / 3 % 8);
        }

        static int word(long number, int index) {
            return (1 << 31) | ((int) (number % 8) << 28) | (int) ((number + index) % 101);
        }

        boolean send() {
            long frame = sent == frameCount ? Link.NO_FRAME : frames.claim(4 * words(sent));
            if (frame != Link.NO_FRAME) {
                for (int i = 0; i < words(sent); i++) {
                    ALL.set(JAVA_INT, frame + 4L * i, word(sent, i));
                }
                frames.commit();
                sent++;
            }
            return frame != Link.NO_FRAME;
        }

        boolean receive() {
            long frame = frames.peek();
            if (frame != Link.NO_FRAME) {
                boolean intact = frames.frameBytes() == 4 * words(received);
                for (int i = 0; intact && i < words(received); i++) {
                    intact = ALL.get(JAVA_INT, frame + 4L * i) == word(received, i);
                }
                if (!intact) {
                    throw new AssertionError("frame " + received + " is torn, stale or out of order");
                }
                frames.release();
                received++;
            }
            return frame != Link.NO_FRAME;
        }

        void race(int lead, long deadline) {
            for (int idle = 0; (sent < frameCount || received < frameCount) && System.nanoTime() < deadline; ) {
                boolean moved = sent - received < lead && send();
                if (receive() || moved) {
                    idle = 0;
                } else if (++idle > 200) {
                    Thread.yield();
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void anyInterleavingKeepsOrder(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        try (Arena arena = Arena.ofConfined()) {
            long address = arena.allocate(Duplex.bytesFor(RING), 64).address();
            Side[] sides = {new Side(address, 0, Long.MAX_VALUE), new Side(address, 1, Long.MAX_VALUE)};
            for (int step = 0; step < 300_000; step++) {
                int index = random.nextInt(2);
                long inFlight = sides[index].sent - sides[1 - index].received;
                if (random.nextBoolean()) {
                    assertThat(sides[index].send() || inFlight > 0)
                            .as("an empty ring has room")
                            .isTrue();
                } else {
                    assertThat(sides[1 - index].receive()).isEqualTo(inFlight > 0);
                }
            }
        }
    }

    /** A loaded machine gets through fewer frames by the deadline; every one of them is still checked. */
    @ParameterizedTest
    @ValueSource(ints = {1, 1000})
    void twoRacingThreadsSeeWholeFramesInOrder(int lead) {
        try (Arena arena = Arena.ofShared()) {
            long address = arena.allocate(Duplex.bytesFor(RING), 64).address();
            long deadline = System.nanoTime() + 3_000_000_000L;
            Side first = new Side(address, 0, 5_000_000);
            Side second = new Side(address, 1, 5_000_000);
            var other = CompletableFuture.runAsync(() -> second.race(lead, deadline), Thread.ofPlatform()::start);
            try {
                first.race(lead, deadline);
            } finally {
                other.join();
            }
            assertThat(Math.min(first.received, second.received)).isGreaterThan(RING / 8);
        }
    }
}
