package io.gatun.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.collectives.internal.Inbox;
import io.gatun.core.GatunException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InboxTest {
    @ParameterizedTest
    @CsvSource({"shm, 8", "shm, 1000000", "tcp, 8", "tcp, 1000000"})
    void aRankThatMakesNoCallGetsEachMessageEvenAfterItsHandlerFailed(String transport, int bytes) {
        byte[] sent = new byte[bytes];
        new SplittableRandom(bytes).nextBytes(sent);
        Gatun.runLocal(2, Map.of("transports", transport), world -> {
            BlockingQueue<byte[]> handled = new LinkedBlockingQueue<>();
            Inbox inbox = new Inbox(world.channel(), Communicator.ANY_TAG, (from, tag, data) -> {
                if (tag == 0) {
                    throw new GatunException(GatunException.Kind.PEER, "rank " + from + " cannot be answered");
                }
                handled.add(data);
            });
            world.channel().onArrival(inbox);
            try {
                world.barrier();
                if (world.rank() == 0) {
                    world.send(MemorySegment.ofArray(new byte[1]), 1, 0);
                    world.send(MemorySegment.ofArray(sent), 1, 1);
                } else {
                    assertThat(handled.poll(30, TimeUnit.SECONDS)).isEqualTo(sent);
                }
                world.barrier();
            } finally {
                Reference.reachabilityFence(inbox);
            }
        });
    }
}
