package io.gatun;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.collectives.Collective;
import java.util.EnumSet;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;

/** Forces each algorithm of each collective through {@link Trial}s. All ranks run it with the same arguments. */
final class AlgorithmSuite {
    static final Set<Collective> KINDS = EnumSet.range(Collective.BARRIER, Collective.EXCLUSIVE_SCAN);

    /** Past the limits of a slot, of copying, and of a chunk, for one block and for all. */
    private static final int[] LARGE_COUNTS = {301, 1100, 5003, 20_011};

    private AlgorithmSuite() {}

    /** Runs every root with empty, single, odd and large counts, and returns the algorithms that were really used. */
    static Set<String> run(Communicator world, long seed, int mostElements) {
        SplittableRandom random = new SplittableRandom(seed);
        Set<String> used = new TreeSet<>();
        for (Collective kind : KINDS) {
            int blocks = kind.gathers() || kind.scatters() ? world.size() : 1;
            for (String name : world.algorithms().names(kind)) {
                world.algorithms().force(kind, name);
                int trials = Math.max(4, kind.hasRoot() ? world.size() : 0);
                for (int trial = 0; trial < trials + 2; trial++) {
                    int large = Math.min(LARGE_COUNTS[random.nextInt(LARGE_COUNTS.length)], mostElements / blocks);
                    int count = trial >= trials ? large : new int[] {1, 0, 3, 17}[trial % 4];
                    new Trial(world, kind, trial % world.size(), count, random.nextLong()).run();
                    used.add(kind + "=" + world.algorithms().lastUsed());
                }
            }
            world.algorithms().unforce(kind);
        }
        return used;
    }

    static void assertAllUsed(Communicator world, Set<String> used) {
        for (Collective kind : KINDS) {
            world.algorithms().names(kind).forEach(name -> assertThat(used).contains(kind + "=" + name));
        }
    }

    /** Random calls by the table's own choice. */
    static void sample(Communicator world, long seed, int calls, int mostElements) {
        SplittableRandom random = new SplittableRandom(seed);
        Collective[] kinds = KINDS.toArray(Collective[]::new);
        for (int call = 0; call < calls; call++) {
            int count = (int) Math.pow(mostElements, random.nextDouble());
            new Trial(world, kinds[call % kinds.length], random.nextInt(world.size()), count, random.nextLong()).run();
        }
    }
}
