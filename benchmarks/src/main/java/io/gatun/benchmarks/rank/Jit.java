package io.gatun.benchmarks.rank;

import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Watches this JVM's compilers. */
final class Jit {
    private static final CompilationMXBean COMPILERS = ManagementFactory.getCompilationMXBean();
    private static final int NAP_MILLIS = 20;
    private static final int MAX_NAPS = 500;

    private Jit() {}

    /** The milliseconds that finished compilations have taken. */
    static long work() {
        return COMPILERS.getTotalCompilationTime();
    }

    /** Sleeps while a compiler thread runs, or waits for a CPU. */
    static void awaitIdle() throws IOException, InterruptedException {
        for (int naps = 0; naps < MAX_NAPS && isBusy(); naps++) {
            Thread.sleep(NAP_MILLIS);
        }
    }

    private static boolean isBusy() throws IOException {
        try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
            return threads.anyMatch(Jit::isRunningCompiler);
        }
    }

    private static boolean isRunningCompiler(Path thread) {
        try {
            return Files.readString(thread.resolve("stat")).contains(" CompilerThre) R");
        } catch (IOException ended) {
            return false;
        }
    }
}
