package io.gatun.launcher.programs;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.GatunException;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;

/**
 * Rank 1 dies before it has talked to anybody. Rank 2 waits for any rank and rank 0 for rank 2, which revokes. Both print
 * what they hear, and go on together.
 */
public final class Orphans {
    private Orphans() {}

    public static void main(String[] args) {
        try (Gatun job = Gatun.init()) {
            Communicator world = job.world();
            if (world.rank() == 1) {
                Runtime.getRuntime().halt(3);
            }
            try {
                world.receive(MemorySegment.NULL, world.rank() == 0 ? 2 : Communicator.ANY_SOURCE, 0);
            } catch (GatunException e) {
                System.out.println(e.getMessage());
                world.revoke();
            }
            boolean agreed = world.agree(true);
            int sum = world.shrink().allReduce(world.rank(), Op.SUM);
            System.out.println("agreed " + agreed + ", failed " + world.failed() + ", sum " + sum);
        }
    }
}
