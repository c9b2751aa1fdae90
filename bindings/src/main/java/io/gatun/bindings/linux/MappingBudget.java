package io.gatun.bindings.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Keeps this library to a quarter of the mappings that the kernel allows a process, because a JVM that cannot map
 * crashes. Any thread may call.
 */
final class MappingBudget {
    /** So few fit under any limit with which a JVM starts, which spares most jobs reading it. */
    private static final int ALWAYS_ALLOWED = 128;

    private static final int KERNEL_DEFAULT = 65_530;
    private static final AtomicInteger TAKEN = new AtomicInteger();
    private static volatile int kernelLimit;

    private MappingBudget() {}

    /** Optional mappings stop at half of the budget, which leaves the rest to those that links need. */
    static void take(boolean optional) {
        int taken = TAKEN.incrementAndGet();
        if (taken > ALWAYS_ALLOWED && taken > kernelLimit() / (optional ? 8 : 4)) {
            give();
            throw new ErrnoException("mapping " + taken + ", with vm.max_map_count at " + kernelLimit, Errno.ENOMEM);
        }
    }

    static void give() {
        TAKEN.decrementAndGet();
    }

    private static int kernelLimit() {
        if (kernelLimit == 0) {
            try {
                // Not readString, whose first read is of one byte: a sysctl gives nothing after its first read.
                kernelLimit = Integer.parseInt(Files.readAllLines(Path.of("/proc/sys/vm/max_map_count"))
                        .getFirst());
            } catch (IOException unreadable) {
                kernelLimit = KERNEL_DEFAULT;
            }
        }
        return kernelLimit;
    }
}
