package io.gatun.core.simulation;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.core.Channel;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.Status;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SimulationTest {
    private static MemorySegment word(int value) {
        return MemorySegment.ofArray(new int[] {value});
    }

    @Test
    void aThousandRanksPassARingOnOneThread() {
        int size = 1024;
        try (Simulation simulation = new Simulation(Conditions.calm(size).withRanksPerNode(8))) {
            List<Request> requests = new ArrayList<>();
            MemorySegment got = MemorySegment.ofArray(new int[size]);
            for (int rank = 0; rank < size; rank++) {
                Channel world = simulation.world(rank);
                requests.add(world.startSend(word(rank), 0, 1, Datatype.INT, (rank + 1) % size, 0, SendMode.STANDARD));
                requests.add(world.startReceive(got, 4L * rank, 1, Datatype.INT, Channel.ANY_SOURCE, 0));
            }
            simulation.await(requests);
            for (int rank = 0; rank < size; rank++) {
                assertThat(got.getAtIndex(JAVA_INT, rank)).isEqualTo((rank + size - 1) % size);
                assertThat(simulation.traffic(rank).connections()).isEqualTo(2);
                assertThat(simulation.traffic(rank).frames())
                        .as("two greetings and a message")
                        .isEqualTo(3);
            }
            assertThat(simulation.rounds()).as("connect, greet, send").isEqualTo(3);
        }
    }

    private static List<Integer> orderOfArrival(long seed) {
        List<Integer> sources = new ArrayList<>();
        Simulation.run(Conditions.random(seed, 6), world -> {
            for (int i = 0; i < (world.rank() == 0 ? 25 : 5); i++) {
                if (world.rank() == 0) {
                    Status status = new Status();
                    world.receive(word(0), 0, 1, Datatype.INT, Channel.ANY_SOURCE, 0, status);
                    sources.add(status.source());
                } else {
                    world.send(word(i), 0, 1, Datatype.INT, 0, 0);
                }
            }
        });
        return sources;
    }

    @Test
    void aSeedDecidesTheRun() {
        assertThat(orderOfArrival(1)).isEqualTo(orderOfArrival(1)).isNotEqualTo(orderOfArrival(2));
    }

    @Test
    void aHangFailsWithItsSeed() {
        Simulation.Body deadlock = world -> world.receive(word(0), 0, 1, Datatype.INT, 1 - world.rank(), 0, null);
        assertThatThrownBy(() -> Simulation.forSeeds(1, seed -> Simulation.run(Conditions.random(seed, 2), deadlock)))
                .hasMessageContaining("-Dsimulation.seed=")
                .hasMessageContaining("nothing moves; waiting: [rank 0, rank 1]");
    }
}
