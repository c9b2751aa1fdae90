package io.gatun.launcher.programs;

import io.gatun.Gatun;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Rank 0 uses up its heap or its descriptors for a second, outside Gatun. Then the ranks deadlock. */
public final class RunsShort {
    @SuppressWarnings("unused") // It only holds memory.
    private static Object[] ballast;

    private RunsShort() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        try (Gatun job = Gatun.init()) {
            job.declareFunneled();
            job.world().barrier();
            if (job.world().rank() == 0 && args[0].equals("heap")) {
                Thread.sleep(1000);
                fillHeap();
            } else if (job.world().rank() == 0) {
                // At once, so that the rank has not yet connected its watch thread.
                takeDescriptors();
            }
            job.world().receive(MemorySegment.NULL, 1 - job.world().rank(), 0);
        }
    }

    private static void fillHeap() throws InterruptedException {
        for (int round = 0; round < 10; round++) {
            try {
                while (true) {
                    ballast = new Object[] {ballast};
                }
            } catch (OutOfMemoryError full) {
                Thread.sleep(100);
            }
        }
        ballast = null;
    }

    private static void takeDescriptors() throws IOException, InterruptedException {
        List<InputStream> files = new ArrayList<>();
        try {
            while (true) {
                files.add(new FileInputStream("/dev/null"));
            }
        } catch (IOException none) {
            Thread.sleep(1000);
        }
        for (InputStream file : files) {
            file.close();
        }
    }
}
