package io.gatun;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.gatun.bindings.linux.CFunction;
import io.gatun.bindings.linux.Errno;
import io.gatun.collectives.AlgorithmSuite;
import io.gatun.core.GatunException;
import io.gatun.core.NodeRegion;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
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
            Communicator used = hasRegion ? world : world.duplicate();
            AlgorithmSuite.sample(used, used.channel(), ranks, 150, 100_000 / ranks);
        });
    }

    @Test
    void aJobThatStartsWithoutItUsesTcp() {
        CFunction.inject((name, _) -> name.equals("ftruncate") ? Errno.ENOMEM : 0);
        new ThreadJob(2, Map.of("interfaces", "lo")).run(rank -> {
            AlgorithmSuite.sample(new Communicator(rank.channel()), rank.channel(), 1, 20, 50_000);
            assertThat(rank.transportTo(1 - rank.channel().rank())).isEqualTo("tcp");
        });
    }

    @Test
    void ranksOfANodeThatGetNoLinkInItUseTcp() {
        CyclicBarrier shortage = failing("ftruncate", 3);
        new ThreadJob(3, Map.of("transports", "shm,tcp", "interfaces", "lo")).run(rank -> {
            shortage.await();
            AlgorithmSuite.sample(new Communicator(rank.channel()), rank.channel(), 2, 40, 30_000);
            assertThat(rank.transportTo((rank.channel().rank() + 1) % 3)).isEqualTo("tcp");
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
    void theRegionsOfDroppedCommunicatorsAreCollected() {
        new ThreadJob(2, SHM).run(rank -> {
            Communicator world = new Communicator(rank.channel());
            for (int made = 0; made < 200; made++) {
                world.duplicate().barrier();
            }
            for (int wait = 0; wait < 1500 && regions() > 2 * 100; wait++) {
                Thread.sleep(20);
            }
            assertThat(regions()).isLessThanOrEqualTo(2 * 100);
        });
    }

    /** Communicators that are kept stand for dropped ones that no collection finds. */
    @Test
    void theRegionsOfCommunicatorsThatAreNeverClosedAreBounded() {
        new ThreadJob(2, SHM).run(rank -> {
            Communicator world = new Communicator(rank.channel());
            List<Communicator> all = new ArrayList<>();
            for (int made = 1; made <= 400; made++) {
                Communicator copy = world.duplicate();
                copy.barrier();
                all.add(copy);
            }
            assertThat(regions()).isEqualTo(2 * 256);
            all.forEach(Communicator::barrier);
        });
    }

    /** The region of two ranks is longer than a link's memory, and shorter than any chunk. */
    private static long regions() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("memfd:gatun"))
                .map(line -> line.split("[- ]", -1))
                .mapToLong(words -> Long.parseLong(words[1], 16) - Long.parseLong(words[0], 16))
                .filter(bytes -> bytes > 1 << 20 && bytes < 2 << 20)
                .count();
    }
}
