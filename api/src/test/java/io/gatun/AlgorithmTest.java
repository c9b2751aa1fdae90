package io.gatun;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.collectives.Team;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.core.simulation.Conditions;
import io.gatun.core.simulation.Simulation;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every algorithm against the sequential reference. */
class AlgorithmTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17})
    void onOneNodeAndOnUnevenNodes(int ranks) {
        Set<String> used = ConcurrentHashMap.newKeySet();
        int most = 40_000 / ranks;
        Simulation.run(
                Conditions.calm(ranks).withRanksPerNode(ranks),
                channel -> used.addAll(AlgorithmSuite.run(new Communicator(channel), ranks, most)));
        // Nodes of 1, 2, 3 and more consecutive ranks.
        int[] nodes = IntStream.range(0, ranks)
                .map(rank -> (int) (Math.sqrt(2 * rank + 0.25) - 0.5))
                .toArray();
        try (Simulation simulation = new Simulation(Conditions.calm(ranks).withNodes(nodes))) {
            simulation.each(channel -> {
                Communicator world = new Communicator(channel);
                used.addAll(AlgorithmSuite.run(world, -ranks, most));
                world.barrier();
                if (ranks > 2) {
                    AlgorithmSuite.assertAllUsed(world, used);
                }
            });
        }
    }

    @Test
    void underRandomLayoutsDelaysAndBudgets() {
        Simulation.forSeeds(
                6,
                seed -> Simulation.run(
                        Conditions.random(seed, 2 + Math.floorMod(seed, 6)),
                        channel -> AlgorithmSuite.run(new Communicator(channel), seed, 1500)));
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 5})
    void onSharedMemory(int ranks) {
        sampleOn(ranks, Map.of("transports", "shm"), 600);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whetherOrNotRanksShareCpus(boolean crowded) {
        Gatun.runLocal(crowded ? 4 : 2, Map.of("transports", "shm", "crowded", Boolean.toString(crowded)), world -> {
            assertThat(world.channel().isCrowded()).isEqualTo(crowded);
            AlgorithmSuite.sample(world, 7, 200, 30_000);
        });
    }

    @Test
    void onTcp() {
        sampleOn(3, Map.of("transports", "tcp", "interfaces", "lo"), 60);
    }

    @Test
    @Tag("rdma")
    void onVerbs() {
        Gatun.runLocal(3, Map.of("transports", "verbs"), world -> AlgorithmSuite.sample(world, 3, 44, 20_000));
    }

    private static void sampleOn(int ranks, Map<String, String> settings, int calls) {
        Gatun.runLocal(ranks, settings, world -> {
            AlgorithmSuite.run(world, ranks, 60_000);
            AlgorithmSuite.sample(world, ranks, calls, 100_000 / ranks);
        });
    }

    @Test
    void aRegisteredAlgorithmServesEveryManner() {
        Simulation.run(Conditions.calm(5), channel -> {
            Communicator world = new Communicator(channel);
            world.algorithms().register(Collective.ALL_REDUCE, "via-rank-0", (call, schedule) -> {
                schedule.reduce(call.team(), call.send(), call.receive(), 0);
                schedule.broadcast(call.team(), call.receive(), 0);
            });
            for (int seed = 0; seed < 20; seed++) {
                new Trial(world, Collective.ALL_REDUCE, 0, 9, seed).run();
                assertThat(world.algorithms().lastUsed()).isEqualTo("via-rank-0");
            }
        });
    }

    /** Stands for an algorithm with state: each instance serves one team. */
    private static final class OfOneTeam implements Algorithm {
        private Team team;

        @Override
        public void plan(Call call, Schedule schedule) {
            team = team == null ? call.team() : team;
            assertThat(call.team()).isSameAs(team);
            schedule.reduce(team, call.send(), call.receive(), 0);
            schedule.broadcast(team, call.receive(), 0);
        }

        @Override
        public Algorithm forNewCommunicator() {
            return new OfOneTeam();
        }
    }

    @Test
    void derivedCommunicatorsKeepAlgorithmsAndChoices() {
        Simulation.run(Conditions.calm(4), channel -> {
            Communicator world = new Communicator(channel);
            world.algorithms().register(Collective.ALL_REDUCE, "spare", new OfOneTeam());
            world.algorithms().register(Collective.ALL_REDUCE, "own", new OfOneTeam());
            world.algorithms().force(Collective.BROADCAST, "scatter-allgather");
            int side = world.rank() / 2;
            Communicator half = world.split(side, 0).orElseThrow();
            Communicator inter = half.createInter(0, world, 2 - 2 * side, 0);
            for (Communicator derived : List.of(
                    world,
                    half,
                    world.duplicate().duplicate(),
                    world.splitByNode(),
                    world.create(world.group()).orElseThrow(),
                    world.createGroup(world.group(), 0).orElseThrow(),
                    inter.merge(side == 1),
                    world.shrink())) {
                assertThat(derived.allReduce(1, Op.SUM)).isEqualTo(derived.size());
                assertThat(derived.algorithms().lastUsed()).isEqualTo("own");
                assertThat(derived.algorithms().names(Collective.ALL_REDUCE)).endsWith("spare", "own");
                assertThat(derived.broadcast(derived.rank(), 0)).isZero();
                assertThat(derived.algorithms().lastUsed()).isEqualTo("scatter-allgather");
            }

            inter.algorithms().force(Collective.ALL_REDUCE, side == 0 ? "ring" : "own");
            assertThat(half.algorithms().forcedName(Collective.ALL_REDUCE)).isEqualTo("own");
            Communicator merged = inter.merge(side == 1);
            assertThat(merged.algorithms().forcedName(Collective.ALL_REDUCE)).isNull();
            assertThat(merged.allReduce(1, Op.SUM)).isEqualTo(4);
        });
    }

    @Test
    void aSettingForcesAndAWrongNameListsTheRightOnes() {
        Simulation.run(
                Conditions.calm(3).withSetting("algorithms", " AllReduce = ring, broadcast=binomial,"), channel -> {
                    Communicator world = new Communicator(channel);
                    long[] sum = {channel.rank()};
                    world.allReduce(Communicator.IN_PLACE, MemorySegment.ofArray(sum), Datatype.LONG, Op.SUM);
                    assertThat(sum).containsExactly(3);
                    assertThat(world.algorithms().lastUsed()).isEqualTo("ring");
                    assertThatThrownBy(() -> world.algorithms().force(Collective.BARRIER, "ring"))
                            .hasMessageContainingAll("'ring'", "dissemination");
                });
    }
}
