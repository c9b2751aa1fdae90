package io.gatun.benchmarks.rank;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;

/** The iteration policy and the statistic. The twin of measure() in twin.c. All ranks call together. */
public final class Timing {
    private static final int BATCHES = 7;
    private static final int FEWEST_BATCHES = 3;
    private static final int MAX_TRIES = 10;

    private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private final Api api;
    private final double budget;
    private int root;
    private long allocated;

    /** The time of the slowest rank, and the heap bytes of the rank that allocated most. */
    public record Cost(double nanos, double allocated) {
        public Cost per(double count) {
            return new Cost(nanos / count, allocated / count);
        }
    }

    /** Each measurement takes about {@code budget} nanoseconds. */
    public Timing(Api api, double budget) {
        this.api = api;
        this.budget = budget;
    }

    public double budget() {
        return budget;
    }

    /** The cost of a step, from the first measurement during which no rank's JIT compiled anything. */
    public Cost settled(Trial trial) throws Exception {
        for (int tries = 1; ; tries++) {
            long before = Jit.work();
            Cost cost = measure(trial);
            awaitJit();
            if (api.max((double) (Jit.work() - before)) == 0 || tries == MAX_TRIES) {
                return cost;
            }
        }
    }

    /** Leaves the CPUs to the compilers until they are done. */
    public void awaitJit() throws Exception {
        Jit.awaitIdle();
    }

    /** The cost of these steps together. */
    public Cost once(Trial trial, long steps) throws Exception {
        double nanos = batch(trial, steps);
        return new Cost(nanos, api.max((double) allocated));
    }

    /** The median cost of a step. Finding how many steps fill a batch also warms the caches. */
    private Cost measure(Trial trial) throws Exception {
        double slice = budget / BATCHES;
        long steps = 1;
        double nanos = batch(trial, steps);
        if (nanos < budget) {
            nanos = batch(trial, steps);
        }
        while (nanos < slice / 2) {
            steps = Math.clamp((long) (steps * slice / nanos), steps + 1, steps * 16);
            nanos = batch(trial, steps);
        }
        double[] times = new double[nanos > 2 * slice ? FEWEST_BATCHES : BATCHES];
        double[] bytes = new double[times.length];
        for (int i = 0; i < times.length; i++) {
            times[i] = batch(trial, steps);
            bytes[i] = (double) allocated;
        }
        return new Cost(median(times), api.max(median(bytes))).per((double) steps);
    }

    private double batch(Trial trial, long steps) throws Exception {
        long before = threads.getTotalThreadAllocatedBytes();
        api.barrier();
        long start = System.nanoTime();
        trial.steps(steps, root, api.ranks());
        long nanos = System.nanoTime() - start;
        allocated = threads.getTotalThreadAllocatedBytes() - before;
        root = (int) ((root + steps) % api.ranks());
        return api.max((double) nanos);
    }

    /** Sorts the values and returns their median. */
    public static double median(double[] values) {
        Arrays.sort(values);
        return (values[values.length / 2] + values[(values.length - 1) / 2]) / 2;
    }
}
