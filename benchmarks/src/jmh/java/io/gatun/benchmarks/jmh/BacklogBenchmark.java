package io.gatun.benchmarks.jmh;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.Request;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * A rank builds up a backlog with itself, each entry with a tag of its own, and clears it from the far end. The time should
 * grow as the backlog does, and not as its square.
 */
@State(Scope.Thread)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"})
public class BacklogBenchmark extends Defaults {
    @Param({"10000", "100000"})
    int backlog;

    private final MemorySegment word = MemorySegment.ofArray(new long[1]);
    private Gatun job;
    private Communicator world;
    private Request[] requests;

    /** The budget holds all messages, so that both sizes take the same path. */
    @Setup
    public void join() {
        job = Gatun.builder().setting("unexpected.bytes", "100000000").join();
        world = job.world();
        requests = new Request[backlog];
    }

    @TearDown
    public void leave() {
        job.close();
    }

    @Benchmark
    public void pendingReceives() {
        for (int tag = 0; tag < backlog; tag++) {
            requests[tag] = world.startReceive(word, 0, tag);
        }
        for (int tag = backlog - 1; tag >= 0; tag--) {
            world.send(word, 0, tag);
        }
        Request.awaitAll(requests);
    }

    @Benchmark
    public void unexpectedMessages() {
        for (int tag = 0; tag < backlog; tag++) {
            world.send(word, 0, tag);
        }
        for (int tag = backlog - 1; tag >= 0; tag--) {
            world.receive(word, 0, tag);
        }
    }
}
