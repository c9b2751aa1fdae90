package io.gatun.benchmarks.jmh;

import static io.gatun.bindings.linux.RawMemory.ALL;

import io.gatun.core.transport.Link;
import io.gatun.shm.Duplex;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The instructions that a frame costs: one thread is both ends, so no cache line moves. */
@State(Scope.Thread)
public class RingBenchmark extends Defaults {
    private static final int RING_BYTES = 1 << 18;
    private static final int BURST = 32;

    @Param({"16", "64", "1024"})
    int bytes;

    private final Arena arena = Arena.ofShared();
    private final MemorySegment payload = arena.allocate(1024);
    private Duplex one;
    private Duplex other;

    @Setup
    public void connect() {
        long address = arena.allocate(Duplex.bytesFor(RING_BYTES), 4096).address();
        one = new Duplex(address, RING_BYTES, 0);
        other = new Duplex(address, RING_BYTES, 1);
    }

    @TearDown
    public void free() {
        arena.close();
    }

    @Benchmark
    public void roundTrip() {
        write(one);
        read(other);
        write(other);
        read(one);
    }

    @Benchmark
    @OperationsPerInvocation(BURST)
    public void stream() {
        for (int i = 0; i < BURST; i++) {
            write(one);
        }
        for (int i = 0; i < BURST; i++) {
            read(other);
        }
    }

    private void write(Duplex end) {
        MemorySegment.copy(payload, 0, ALL, present(end.claim(bytes)), bytes);
        end.commit();
    }

    private void read(Duplex end) {
        MemorySegment.copy(ALL, present(end.peek()), payload, 0, end.frameBytes());
        end.release();
    }

    private static long present(long address) {
        if (address == Link.NO_FRAME) {
            throw new IllegalStateException("the ring is full or empty");
        }
        return address;
    }
}
