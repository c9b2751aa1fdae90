package io.gatun.shm;

import static io.gatun.core.Channel.ANY_TAG;
import static io.gatun.core.data.Datatype.BYTE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.SendMode;
import io.gatun.core.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Long messages between blocking calls, which hand over to operations whenever the other end is slow or of another kind. */
class BlockingRendezvousTest {
    private static final int LONGEST = 300_000;

    @ParameterizedTest
    @ValueSource(ints = {512, 4096, 262144})
    void messagesArriveWholeWhicheverEndIsSlowOrAnOperation(int ringBytes) throws Exception {
        try (Ranks ranks = new Ranks(2, Map.of("shm.ring.bytes", Integer.toString(ringBytes)))) {
            ranks.each(world -> {
                SplittableRandom plan = new SplittableRandom(ringBytes);
                SplittableRandom own = new SplittableRandom(world.rank());
                int peer = 1 - world.rank();
                for (int tag = 0; tag < 80; tag++) {
                    byte[] content = new byte[1 + plan.nextInt(Math.min(LONGEST, 40 * ringBytes))];
                    plan.nextBytes(content);
                    boolean sends = plan.nextInt(2) == world.rank();
                    boolean blocks = own.nextInt(4) != 0;
                    try (Arena arena = Arena.ofConfined()) {
                        MemorySegment data = Memory.any(own).allocate(world, arena, content.length + 8);
                        LockSupport.parkNanos(own.nextInt(4) == 0 ? 300_000 : 0);
                        if (sends) {
                            MemorySegment.copy(content, 0, data, JAVA_BYTE, 0, content.length);
                            if (blocks) {
                                world.send(data, 0, content.length, BYTE, peer, tag);
                            } else {
                                world.startSend(data, 0, content.length, BYTE, peer, tag, SendMode.SYNCHRONOUS)
                                        .await();
                            }
                            continue;
                        }
                        Status status = new Status();
                        int wanted = own.nextBoolean() ? tag : ANY_TAG;
                        if (blocks) {
                            world.receive(data, 0, data.byteSize(), BYTE, peer, wanted, status);
                        } else {
                            status = world.startReceive(data, 0, data.byteSize(), BYTE, peer, wanted)
                                    .awaitStatus();
                        }
                        assertThat(status).hasToString(content.length + " bytes from rank " + peer + ", tag " + tag);
                        assertThat(data.asSlice(0, content.length).toArray(JAVA_BYTE))
                                .isEqualTo(content);
                    }
                }
            });
        }
    }
}
