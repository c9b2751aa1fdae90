package io.gatun.core.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/**
 * Fails a fuzz test whose thread allocates too much for one input, even if that is garbage at once. It is stricter than a
 * small heap, and does not depend on how the JVM was started.
 */
public final class MemoryCap {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** Loading classes counts too, and rare paths load theirs late. */
    private static final long EXTRA_FOR_EARLY_INPUTS = 32 << 20;

    private static final int EARLY_INPUTS = 100;

    private final long bytes;
    private long allocated = THREADS.getCurrentThreadAllocatedBytes();
    private int inputs;

    public MemoryCap(long bytesPerInput) {
        bytes = bytesPerInput;
    }

    /** Call it after each input. */
    public void check() {
        long used = THREADS.getCurrentThreadAllocatedBytes() - allocated;
        assertThat(used)
                .as("bytes allocated for input %d", inputs)
                .isLessThan(bytes + (inputs++ < EARLY_INPUTS ? EXTRA_FOR_EARLY_INPUTS : 0));
        allocated = THREADS.getCurrentThreadAllocatedBytes();
    }
}
