package io.gatun;

import io.gatun.core.Channel;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Map;

/** Gatun's part of {@code verbs/compare-with-perftest}: one JVM, since the real benchmark takes minutes to emulate. */
public final class VerbsTimes {
    private static final int MEBIBYTE = 1 << 20;

    private VerbsTimes() {}

    public static void main(String[] args) {
        Gatun.runLocal(2, Map.of("transports", "verbs", "crowded", "false"), world -> {
            Channel channel = world.channel();
            double small = medianMicros(channel, channel.allocate(8), 10_000);
            double library = medianMicros(channel, channel.allocate(MEBIBYTE), 20);
            double array = medianMicros(channel, MemorySegment.ofArray(new byte[MEBIBYTE]), 20);
            if (channel.rank() == 0) {
                IO.println("8 B one way: %.1f us".formatted(small));
                IO.println("1 MiB of library memory: %.0f MiB/s".formatted(1e6 / library));
                IO.println("1 MiB array: %.0f MiB/s".formatted(1e6 / array));
            }
        });
    }

    /** Half a round trip, over the later half of the rounds. */
    private static double medianMicros(Channel channel, MemorySegment data, int rounds) {
        long[] nanos = new long[rounds];
        for (int round = 0; round < rounds; round++) {
            long start = System.nanoTime();
            for (int sender = 0; sender < 2; sender++) {
                if (channel.rank() == sender) {
                    channel.send(data, 0, data.byteSize(), Datatype.BYTE, 1 - sender, 0);
                } else {
                    channel.receive(data, 0, data.byteSize(), Datatype.BYTE, sender, 0, null);
                }
            }
            nanos[round] = System.nanoTime() - start;
        }
        Arrays.sort(nanos, rounds / 2, rounds);
        return nanos[3 * rounds / 4] / 2000.0;
    }
}
