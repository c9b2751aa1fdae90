package io.gatun.core.engine.util;

import static io.gatun.core.Channel.ANY_SOURCE;
import static io.gatun.core.Channel.ANY_TAG;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Checks the matcher against MPI's definition: two lists, searched from the front. */
class MatcherTest {
    private static final class Entry {
        final Matcher.Posting<Entry> posting = new Matcher.Posting<>(this);
        final Matcher.Parking<Entry> parking = new Matcher.Parking<>(this);
        final int source;
        final int tag;

        Entry(int source, int tag) {
            this.source = source;
            this.tag = tag;
        }

        boolean accepts(Entry message) {
            return (source == ANY_SOURCE || source == message.source) && (tag == ANY_TAG || tag == message.tag);
        }
    }

    private final Matcher<Entry, Entry> matcher = new Matcher<>();
    private final List<Entry> receives = new ArrayList<>();
    private final List<Entry> messages = new ArrayList<>();

    static LongStream seeds() {
        return LongStream.range(0, 30);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void matchesAsTheModelDoes(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int sources = 1 + random.nextInt(5);
        int tags = 1 + random.nextInt(8);
        for (int step = 0; step < 3000; step++) {
            // Wildcards start late, so that their indexes are built over messages that already wait.
            int lowest = step < 500 ? 0 : -1;
            int arrivalsInTen = step / 200 % 2 == 0 ? 7 : 3;
            if (random.nextInt(10) < arrivalsInTen) {
                arrive(new Entry(random.nextInt(sources), random.nextInt(tags)));
            } else if (random.nextInt(10) == 0 && !receives.isEmpty()) {
                matcher.withdraw(receives.remove(random.nextInt(receives.size())).posting);
            } else {
                receive(new Entry(random.nextInt(lowest, sources), random.nextInt(lowest, tags)));
            }
            assertThat(matcher.isEmpty()).isEqualTo(receives.isEmpty() && messages.isEmpty());
        }
        assertThat(matcher.receives()).containsExactlyInAnyOrderElementsOf(receives);
    }

    private void arrive(Entry message) {
        Entry expected =
                receives.stream().filter(r -> r.accepts(message)).findFirst().orElse(null);
        assertThat(matcher.matchReceive(message.source, message.tag)).isSameAs(expected);
        if (!receives.remove(expected)) {
            messages.add(message);
            matcher.park(message.parking, message.source, message.tag);
        }
    }

    private void receive(Entry receive) {
        Entry expected = messages.stream().filter(receive::accepts).findFirst().orElse(null);
        assertThat(matcher.findMessage(receive.source, receive.tag)).isSameAs(expected);
        if (messages.remove(expected)) {
            matcher.unpark(expected.parking);
        } else {
            receives.add(receive);
            matcher.post(receive.posting, receive.source, receive.tag);
        }
    }
}
