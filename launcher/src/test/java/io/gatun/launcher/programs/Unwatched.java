package io.gatun.launcher.programs;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.GatunException;
import java.lang.foreign.MemorySegment;

/** Rank 0 leaves, and then rank 1 dies. Rank 2 talks to neither, and prints who has failed once it knows. */
public final class Unwatched {
    private Unwatched() {}

    public static void main(String[] args) throws InterruptedException {
        try (Gatun job = Gatun.init()) {
            Communicator world = job.world();
            if (world.rank() == 1) {
                try {
                    world.receive(MemorySegment.NULL, 0, 0);
                } catch (GatunException rankZeroHasLeft) {
                    Thread.sleep(2000);
                    Runtime.getRuntime().halt(3);
                }
            } else if (world.rank() == 2) {
                while (world.failed().size() == 0) {
                    Thread.sleep(10);
                }
                System.out.println("failed " + world.failed());
            }
        }
    }
}
