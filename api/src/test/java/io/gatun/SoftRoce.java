package io.gatun;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The device of the guest that {@code verbs/rdma-vm} boots, and what the kernel counts there. */
final class SoftRoce {
    static final int MTU = 4096;
    static final Map<String, String> SETTINGS = Map.of("transports", "verbs");

    private SoftRoce() {}

    static long packets() {
        return counter("sent_pkts");
    }

    static long counter(String name) {
        return Long.parseLong(
                read("/sys/class/infiniband/rxe0/ports/1/hw_counters/" + name).strip());
    }

    /** What went through the loopback interface, as TCP between local addresses does and Soft-RoCE does not. */
    static long socketBytes() {
        return Long.parseLong(read("/sys/class/net/lo/statistics/tx_bytes").strip());
    }

    static long pinnedBytes() {
        return 1024 * Long.parseLong(read("/proc/self/status").replaceAll("(?s).*VmPin:\\s+(\\d+).*", "$1"));
    }

    private static String read(String path) {
        try {
            return Files.readString(Path.of(path));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
