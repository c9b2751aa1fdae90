package io.gatun;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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

    /** The shared memory, listening or connected sockets and threads that this JVM has for jobs, by name. */
    static List<String> ofJobs() throws IOException {
        List<String> held = new ArrayList<>(Files.readAllLines(Path.of("/proc/self/maps")));
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors.toList()) {
                try {
                    held.add(Files.readSymbolicLink(descriptor).toString());
                } catch (NoSuchFileException closedMeanwhile) {
                    // Then it is not held.
                }
            }
        }
        held.removeIf(name -> !name.contains("memfd:gatun") && !name.contains("[eventpoll]"));
        held.addAll(Sockets.ofThisProcess());
        Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("gatun"))
                .forEach(held::add);
        return held;
    }

    /** Waits until so many local jobs have the socket and threads for gatun status, which come a moment after the start. */
    static void awaitStatusServers(int jobs) throws InterruptedException {
        while (Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> thread.getName().equals("gatun-publish"))
                        .count()
                < jobs) {
            Thread.sleep(20);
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
