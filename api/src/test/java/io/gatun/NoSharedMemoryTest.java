package io.gatun;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.gatun.bindings.linux.CFunction;
import io.gatun.bindings.linux.Errno;
import io.gatun.core.GatunException;
import io.gatun.core.NodeRegion;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Collectives on a node whose shared memory has run out for good. */
class NoSharedMemoryTest {
    private static final Map<String, String> SHM = Map.of("transports", "shm");

    @AfterEach
    void stopFailing() {
        CFunction.inject(null);
    }

    private static CyclicBarrier failing(String function, int ranks) {
        return new CyclicBarrier(ranks, () -> CFunction.inject((name, _) -> name.equals(function) ? Errno.ENOMEM : 0));
    }

    /** Without "ftruncate" nobody can make shared memory, and without "lseek" nobody can map another rank's. */
    @ParameterizedTest
    @CsvSource({"ftruncate,2,false", "ftruncate,5,false", "lseek,3,false", "lseek,3,true", "ftruncate,3,true"})
    void everyCollectiveGivesTheRightResult(String function, int ranks, boolean hasRegion) {
        CyclicBarrier shortage = failing(function, ranks);
        new ThreadJob(ranks, SHM).run(rank -> {
            Communicator world = new Communicator(rank.channel());
            world.barrier();
            shortage.await();
            AlgorithmSuite.sample(hasRegion ? world : world.duplicate(), ranks, 150, 100_000 / ranks);
        });
    }

    @Test
    void aSumKeepsItsBits() {
        CyclicBarrier shortage = failing("ftruncate", 5);
        new ThreadJob(5, SHM).run(rank -> {
            Communicator world = new Communicator(rank.channel());
            double[] withRegion = sum(world);
            shortage.await();
            assertThat(sum(world.duplicate())).isEqualTo(withRegion);
        });
    }

    private static double[] sum(Communicator world) {
        MemorySegment terms = MemorySegment.ofArray(
                new SplittableRandom(world.rank()).doubles(3000, -1, 1).toArray());
        world.allReduce(terms, terms, Datatype.DOUBLE, Op.SUM);
        return terms.toArray(JAVA_DOUBLE);
    }

    @Test
    void aRegionThatOneRankCannotHaveIsRefusedToAll() {
        CyclicBarrier shortage = failing("memfd_create", 3);
        new ThreadJob(3, SHM).run(rank -> {
            Communicator world = new Communicator(rank.channel());
            world.barrier();
            shortage.await();
            NodeRegion region = rank.channel().newRegion(4096);
            assertThatExceptionOfType(GatunException.class)
                    .isThrownBy(rank.channel().newTask(region::isReady)::run)
                    .withMessageContaining(world.rank() == 0 ? "memfd_create failed" : "rank 0 cannot have a region")
                    .extracting(GatunException::kind)
                    .isEqualTo(GatunException.Kind.RESOURCE);
            world.barrier();
        });
    }

    @Test
    void theRegionsOfDroppedCommunicatorsAreCollected() throws Exception {
        long before = Holdings.now().mappings();
        new ThreadJob(2, SHM).run(rank -> {
            Communicator world = new Communicator(rank.channel());
            for (int made = 0; made < 200; made++) {
                world.duplicate().barrier();
            }
            Holdings few = new Holdings(Long.MAX_VALUE, before + 2 * 100, Long.MAX_VALUE, Long.MAX_VALUE);
            assertThat(Holdings.settledTo(few).mappings()).isLessThanOrEqualTo(few.mappings());
        });
    }

    /** Communicators that are kept stand for dropped ones that no collection finds. */
    @Test
    void theRegionsOfCommunicatorsThatAreNeverClosedAreBounded() throws Exception {
        long before = Holdings.now().mappings();
        new ThreadJob(2, SHM).run(rank -> {
            Communicator world = new Communicator(rank.channel());
            List<Communicator> all = new ArrayList<>();
            for (int made = 1; made <= 400; made++) {
                Communicator copy = world.duplicate();
                copy.barrier();
                all.add(copy);
            }
            // Each rank has 256 regions, a link and perhaps a chunk.
            assertThat(Holdings.now().mappings() - before).isBetween(2L * 256, 2L * 258);
            all.forEach(Communicator::barrier);
        });
    }
}
