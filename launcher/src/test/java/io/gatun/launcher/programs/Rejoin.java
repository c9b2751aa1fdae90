package io.gatun.launcher.programs;

import io.gatun.Gatun;
import io.gatun.core.reduce.Op;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** Joins and closes so many times, after random delays, and prints what it holds after the first time and the last. */
public final class Rejoin {
    private Rejoin() {}

    public static void main(String[] args) throws IOException {
        int rounds = Integer.parseInt(args[0]);
        Random random = new Random(System.getenv("GATUN_RANK").hashCode());
        for (int round = 1; round <= rounds; round++) {
            LockSupport.parkNanos(random.nextInt(3_000_000));
            try (Gatun job = Gatun.init()) {
                int sum = job.world().allReduce(round, Op.SUM);
                if (sum != round * job.world().size()) {
                    throw new AssertionError("the sum in round " + round + " is " + sum);
                }
            }
            if (round == 1 || round == rounds) {
                System.out.println(held());
            }
        }
    }

    private static String held() throws IOException {
        long mappings = Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("memfd:"))
                .count();
        // The JVM opens a file of /sys now and then for a moment.
        int descriptors = Integer.MAX_VALUE;
        for (int look = 0; look < 20; look++) {
            descriptors = Math.min(descriptors, new File("/proc/self/fd").list().length);
            LockSupport.parkNanos(1_000_000);
        }
        return "%d threads, %d descriptors, %d shared mappings"
                .formatted(Thread.getAllStackTraces().size(), descriptors, mappings);
    }
}
