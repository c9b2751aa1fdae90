package io.gatun.launcher.programs;

import java.util.Random;

/** {@link Traffic} after a delay of up to 100 ms, which the seed and the rank decide. */
public final class Latecomer {
    private Latecomer() {}

    public static void main(String[] args) throws InterruptedException {
        Thread.sleep(new Random(Long.parseLong(args[0]))
                .ints(0, 100)
                .skip(Long.parseLong(System.getenv("GATUN_RANK")))
                .findFirst()
                .orElseThrow());
        Traffic.main(args);
    }
}
