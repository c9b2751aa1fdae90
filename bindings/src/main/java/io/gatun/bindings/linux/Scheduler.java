package io.gatun.bindings.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.generated.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/** Where threads run, and fences across them. Any thread may call. */
public final class Scheduler {
    /** Stands for the calling thread wherever a thread id is taken. */
    public static final int CURRENT_THREAD = 0;

    private static final int MOST_CPUS = 1 << 20;
    private static final CFunction SYSCALL = CFunction.returningLong("syscall");
    private static final CFunction GET_AFFINITY = CFunction.returningInt("sched_getaffinity");
    private static final CFunction SET_AFFINITY = CFunction.returningInt("sched_setaffinity");

    private Scheduler() {}

    /** The CPUs that a thread may run on. A thread that has ended gives {@link Errno#ESRCH}. */
    public static BitSet affinity(int threadId) {
        // The kernel refuses a mask that is shorter than its own, whose length it does not tell.
        for (int cpus = 1024; ; cpus *= 2) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment mask = arena.allocate(JAVA_LONG, cpus / Long.SIZE);
                long result = GET_AFFINITY.attempt(threadId, mask.byteSize(), mask.address());
                if (result != -Errno.EINVAL || cpus == MOST_CPUS) {
                    GET_AFFINITY.check(result);
                    return BitSet.valueOf(mask.toArray(JAVA_LONG));
                }
            }
        }
    }

    /** Moves a thread to those of the CPUs that its cpuset allows. If none is left, gives {@link Errno#EINVAL}. */
    public static void setAffinity(int threadId, BitSet cpus) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocateFrom(JAVA_LONG, cpus.toLongArray());
            SET_AFFINITY.call(threadId, mask.byteSize(), mask.address());
        }
    }

    /**
     * Prepares {@link #membarrier()}, and returns whether the kernel and the sandbox allow it. In a process with
     * several threads the first call waits for an RCU grace period, which takes milliseconds.
     */
    public static boolean registerMembarrier() {
        int number = Architecture.CURRENT.membarrierNumber();
        return SYSCALL.attempt(number, Libc.MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED(), 0) == 0;
    }

    /** Makes every running thread of this process pass a full fence. Needs {@link #registerMembarrier()}. */
    public static void membarrier() {
        SYSCALL.call(Architecture.CURRENT.membarrierNumber(), Libc.MEMBARRIER_CMD_PRIVATE_EXPEDITED(), 0);
    }
}
