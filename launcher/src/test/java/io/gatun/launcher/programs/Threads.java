package io.gatun.launcher.programs;

import io.gatun.core.affinity.Affinity;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;

/** Prints the CPUs of the main thread, of a thread that it starts, and of the JVM's optimising compiler. */
public final class Threads {
    private Threads() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        System.out.println("main " + Affinity.ofCurrentThread());
        Thread.ofPlatform()
                .start(() -> System.out.println("worker " + Affinity.ofCurrentThread()))
                .join();
        System.out.println("processors " + Runtime.getRuntime().availableProcessors());
        for (File task : new File("/proc/self/task").listFiles()) {
            String status = task.exists() ? Files.readString(task.toPath().resolve("status")) : "";
            if (status.contains("C2 Compiler")) {
                System.out.println("compiler " + status.replaceAll("(?s).*Cpus_allowed_list:\\s*(\\S+).*", "$1"));
                return;
            }
        }
    }
}
