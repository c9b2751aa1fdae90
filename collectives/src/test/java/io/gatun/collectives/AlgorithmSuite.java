package io.gatun.collectives;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.Channel;
import java.util.EnumSet;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;

/** Forces each algorithm of each collective through {@link Trial}s. All ranks run it with the same arguments. */
public final class AlgorithmSuite {
    public static final Set<Collective> KINDS = EnumSet.range(Collective.BARRIER, Collective.EXCLUSIVE_SCAN);

    /** Past the limits of a slot, of copying, and of a chunk, for one block and for all. */
    private static final int[] LARGE_COUNTS = {301, 1100, 5003, 20_011};

    private AlgorithmSuite() {}

    /** Runs every root with empty, single, odd and large counts, and returns the algorithms that were really used. */
    public static Set<String> run(BlockingCollectives world, Channel channel, long seed, int mostElements) {
        SplittableRandom random = new SplittableRandom(seed);
        Set<String> used = new TreeSet<>();
        for (Collective kind : KINDS) {
            int blocks = kind.gathers() || kind.scatters() ? channel.size() : 1;
            for (String name : world.algorithms().names(kind)) {
                world.algorithms().force(kind, name);
                int trials = Math.max(4, kind.hasRoot() ? channel.size() : 0);
                for (int trial = 0; trial < trials + 2; trial++) {
                    int large = Math.min(LARGE_COUNTS[random.nextInt(LARGE_COUNTS.length)], mostElements / blocks);
                    int count = trial >= trials ? large : new int[] {1, 0, 3, 17}[trial % 4];
                    new Trial(world, channel, kind, trial % channel.size(), count, random.nextLong()).run();
                    used.add(kind + "=" + world.algorithms().lastUsed());
                }
            }
            world.algorithms().unforce(kind);
        }
        return used;
    }

    static void assertAllUsed(BlockingCollectives world, Set<String> used) {
        for (Collective kind : KINDS) {
            world.algorithms().names(kind).forEach(name -> assertThat(used).contains(kind + "=" + name));
        }
    }

    /** Random calls by the table's own choice. */
    public static void sample(BlockingCollectives world, Channel channel, long seed, int calls, int mostElements) {
        SplittableRandom random = new SplittableRandom(seed);
        Collective[] kinds = KINDS.toArray(Collective[]::new);
        for (int call = 0; call < calls; call++) {
            int count = (int) Math.pow(mostElements, random.nextDouble());
            new Trial(
                            world,
                            channel,
                            kinds[call % kinds.length],
                            random.nextInt(channel.size()),
                            count,
                            random.nextLong())
                    .run();
        }
    }
}
