package io.gatun.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.transport.Link;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A rank with more links than it always polls, whose senders pause between publishing a frame and knocking. */
class PollingTest {
    private static final int SENDERS = 12;
    private static final int SWEEP_MILLIS = 11;

    private final List<SteppedRank> ranks =
            IntStream.rangeClosed(0, SENDERS).mapToObj(SteppedRank::new).toList();
    private final SteppedRank reader = ranks.getLast();
    private final long[] published = new long[SENDERS];
    private final boolean[] paused = new boolean[SENDERS];

    @BeforeEach
    void connect() {
        ranks.subList(0, SENDERS).forEach(sender -> sender.call(reader));
        for (int round = 0; round < 3; round++) {
            ranks.forEach(rank -> rank.step(0));
        }
        assertThat(reader.links).hasSize(SENDERS);
    }

    @AfterEach
    void close() {
        ranks.forEach(SteppedRank::close);
    }

    private void publish(int sender) {
        resume(sender);
        ShmLink link = ranks.get(sender).links.get(SENDERS);
        assertThat(link.claim(8)).isNotEqualTo(Link.NO_FRAME);
        link.frames.commit();
        published[sender]++;
        paused[sender] = true;
    }

    private void resume(int sender) {
        if (paused[sender]) {
            paused[sender] = false;
            ranks.get(sender).links.get(SENDERS).knockIfWanted();
        }
    }

    private void assertAllArrives() {
        IntStream.range(0, SENDERS).forEach(this::resume);
        reader.step(0);
        for (int sender = 0; sender < SENDERS; sender++) {
            assertThat(reader.links.get(sender).framesReceived())
                    .as("frames from rank %d", sender)
                    .isEqualTo(published[sender]);
        }
    }

    @Test
    void aReceiveFromALinkThatIsNotPolledLeavesItsWriterKnocking() {
        for (int sweep = 0; sweep < 5; sweep++) {
            reader.step(SWEEP_MILLIS);
        }
        publish(0);
        assertThat(SteppedRank.drain(reader.links.get(0))).isEqualTo(1);
        reader.transport.arm();
        reader.step(0);
        publish(0);
        assertAllArrives();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void everyFrameArrivesUnderAnySchedule(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        for (int step = 0; step < 20_000; step++) {
            int sender = random.nextInt(SENDERS);
            switch (random.nextInt(40) / 4) {
                case 0, 1 -> publish(sender);
                case 2 -> resume(sender);
                case 3, 4 -> SteppedRank.drain(reader.links.get(sender));
                case 5 -> reader.transport.arm();
                case 6 -> reader.step(0);
                case 7 -> reader.step(SWEEP_MILLIS);
                case 8 -> ranks.get(sender).step(0);
                default -> {
                    if (sender == 0) {
                        assertAllArrives();
                        // Wakes every link, so that there are enough for sweeps again.
                        IntStream.range(0, SENDERS).forEach(this::publish);
                        assertAllArrives();
                    }
                }
            }
        }
        assertAllArrives();
    }
}
