package io.gatun;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What this JVM holds of the things that joining another job takes. */
record Holdings(long descriptors, long mappings, long threads, long children) {
    static Holdings now() throws IOException {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"));
                Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
            return new Holdings(
                    descriptors.count(),
                    mappings.filter(line -> line.contains("memfd:gatun")).count(),
                    Thread.getAllStackTraces().keySet().stream()
                            .filter(thread -> thread.getName().startsWith("gatun"))
                            .count(),
                    ProcessHandle.current().children().count());
        }
    }

    boolean isWithin(Holdings limit) {
        return descriptors <= limit.descriptors
                && mappings <= limit.mappings
                && threads <= limit.threads
                && children <= limit.children;
    }

    /** Waits up to 30 s for threads and processes that are ending, and gives the holdings then. */
    static Holdings settledTo(Holdings limit) throws IOException, InterruptedException {
        for (int i = 0; i < 1500 && !now().isWithin(limit); i++) {
            Thread.sleep(20);
        }
        return now();
    }
}
