package io.gatun.benchmarks.jmh;

import io.gatun.Gatun;
import io.gatun.benchmarks.cases.Cases;
import io.gatun.benchmarks.rank.Api;
import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.GatunApi;
import io.gatun.benchmarks.rank.Memory;
import io.gatun.benchmarks.rank.Size;
import io.gatun.benchmarks.rank.Trial;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Blocking calls between two ranks in one JVM. With {@code -prof gc}, gc.alloc.rate.norm is what both allocate. */
@State(Scope.Thread)
public class CallBenchmark extends Defaults {
    private static final int STEPS = 2000;

    @Param({"latency", "sendrecv", "bcast", "allreduce", "alltoall"})
    String name;

    @Param({"8", "64k"})
    String size;

    @Param({"LIBRARY", "HEAP"})
    Memory memory;

    private final Phaser turns = new Phaser(3);
    private CompletableFuture<Void> job;

    @Setup
    public void start() {
        job = CompletableFuture.runAsync(() -> Gatun.runLocal(2, world -> serve(new GatunApi(world))))
                .whenComplete((_, _) -> turns.forceTermination());
    }

    private void serve(Api api) throws Exception {
        Size bytes = Size.parse(size);
        Trial trial = Cases.named(name)
                .opener()
                .open(Fixture.allocate(api, memory, List.of(bytes)).at(bytes, false));
        while (turns.arriveAndAwaitAdvance() >= 0) {
            trial.steps(STEPS, 0, api.ranks());
            turns.arriveAndAwaitAdvance();
        }
    }

    @Benchmark
    @OperationsPerInvocation(STEPS)
    public void step() {
        turns.arriveAndAwaitAdvance();
        if (turns.arriveAndAwaitAdvance() < 0) {
            job.join();
        }
    }

    @TearDown
    public void stop() {
        turns.forceTermination();
        job.join();
    }
}
