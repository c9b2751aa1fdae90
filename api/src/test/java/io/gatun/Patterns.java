package io.gatun;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.Channel;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.Random;

/** Payloads that differ for each seed and position, and whole-segment transfers of them. */
final class Patterns {
    /** A prime, so that data which slips by any buffer's size does not match. */
    private static final int PERIOD = 262_147;

    private static final MemorySegment NOISE = noise();

    private Patterns() {}

    private static MemorySegment noise() {
        byte[] bytes = new byte[2 * PERIOD];
        new Random(5).nextBytes(bytes);
        return MemorySegment.ofArray(bytes);
    }

    private static long start(long seed) {
        return Math.floorMod(seed * 7919, PERIOD);
    }

    static MemorySegment array(long bytes) {
        return MemorySegment.ofArray(new byte[(int) bytes]);
    }

    static MemorySegment fill(MemorySegment data, long seed) {
        for (long at = 0; at < data.byteSize(); at += PERIOD) {
            MemorySegment.copy(NOISE, start(seed), data, at, Math.min(PERIOD, data.byteSize() - at));
        }
        return data;
    }

    static void check(MemorySegment data, long seed) {
        for (long at = 0; at < data.byteSize(); at += PERIOD) {
            long length = Math.min(PERIOD, data.byteSize() - at);
            long wrong = MemorySegment.mismatch(NOISE, start(seed), start(seed) + length, data, at, at + length);
            if (wrong >= 0) {
                assertThat(data.get(JAVA_BYTE, at + wrong))
                        .as("byte %d of %d, seed %d", at + wrong, data.byteSize(), seed)
                        .isEqualTo(NOISE.get(JAVA_BYTE, start(seed) + wrong));
            }
        }
    }

    static void send(Channel channel, MemorySegment data, int to, int tag) {
        channel.send(data, 0, data.byteSize(), Datatype.BYTE, to, tag);
    }

    static long receive(Channel channel, MemorySegment data, int from, int tag) {
        return channel.receive(data, 0, data.byteSize(), Datatype.BYTE, from, tag, null);
    }

    static Request startSend(Channel channel, MemorySegment data, int to, int tag) {
        return channel.startSend(data, 0, data.byteSize(), Datatype.BYTE, to, tag, SendMode.STANDARD);
    }

    static Request startReceive(Channel channel, MemorySegment data, int from, int tag) {
        return channel.startReceive(data, 0, data.byteSize(), Datatype.BYTE, from, tag);
    }

    /** Swaps a message with one peer, and checks it. */
    static void exchange(Channel channel, int peer, long bytes) {
        MemorySegment incoming = channel.allocate(bytes);
        Request.awaitAll(
                startSend(channel, fill(channel.allocate(bytes), channel.rank() * 100L + peer), peer, 0),
                startReceive(channel, incoming, peer, 0));
        check(incoming, peer * 100L + channel.rank());
    }

    static void exchangeWithAll(Channel channel, long bytes) {
        for (int peer = 0; peer < channel.size(); peer++) {
            if (peer != channel.rank()) {
                exchange(channel, peer, bytes);
            }
        }
    }
}
