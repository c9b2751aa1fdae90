package io.gatun;

import static java.lang.foreign.MemorySegment.ofArray;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;

/** A slow parent broadcasts to its workers and gathers from them, while they swap large messages. There is no credit. */
final class SlowParent {
    private static final int WORKERS = 2;
    private static final int LARGE_LONGS = 16 * 1024;

    private SlowParent() {}

    static void run(String transport, Map<String, String> limits, int rounds) {
        Map<String, String> settings = new HashMap<>(limits);
        settings.putAll(Map.of("transports", transport, "unexpected.bytes", "0"));

        Gatun.runLocal(1, settings, world -> {
            Communicator workers = world.spawn(0, Program.of(WORKERS, "java", SlowParent.class.getName()));
            long[] answers = new long[WORKERS];
            for (long round = 1; round <= rounds; round++) {
                workers.broadcast(ofArray(new long[] {round}), Communicator.ROOT);
                if (round % 64 == 7) {
                    Thread.sleep(round % 4096 == 7 ? 300 : 1);
                }
                workers.gather(MemorySegment.NULL, ofArray(answers), Communicator.ROOT);
                assertThat(answers).containsExactly(2 * (WORKERS * round + 1), 2 * WORKERS * round);
            }
            workers.broadcast(ofArray(new long[1]), Communicator.ROOT);
            assertThat(world.job().transportTo(workers.remoteGroup().member(1))).isEqualTo(transport);
            workers.disconnect();
        });
    }

    public static void main(String[] args) {
        try (Gatun job = Gatun.init()) {
            Communicator parent = job.parent().orElseThrow();
            Communicator world = job.world();
            int other = 1 - world.rank();
            MemorySegment[] outs = {
                world.channel().allocate(LARGE_LONGS * Datatype.LONG.size()), ofArray(new long[LARGE_LONGS])
            };
            long[] in = new long[LARGE_LONGS];
            long[] round = new long[1];
            for (parent.broadcast(ofArray(round), 0); round[0] != 0; parent.broadcast(ofArray(round), 0)) {
                // An array crosses the smallest ring in a thousand pieces, which is too slow for every round.
                MemorySegment out = outs[round[0] % 256 == 0 ? 1 : 0];
                out.setAtIndex(JAVA_LONG, 0, WORKERS * round[0] + world.rank());
                out.setAtIndex(JAVA_LONG, LARGE_LONGS - 1, WORKERS * round[0] + world.rank());
                world.sendReceive(out, other, ofArray(in), other, 0);
                parent.gather(ofArray(new long[] {in[0] + in[LARGE_LONGS - 1]}), MemorySegment.NULL, 0);
            }
            parent.disconnect();
        }
    }
}
