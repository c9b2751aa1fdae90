package io.gatun.benchmarks.jmh;

import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.core.reduce.Reducer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The kernels that combine two buffers into a third. */
@State(Scope.Thread)
public class ReductionBenchmark extends Defaults {
    @Param({"8", "3000", "1048576"})
    int bytes;

    @Param({"false", "true"})
    boolean heap;

    private final Reducer reducer = new Reducer();
    private MemorySegment left;
    private MemorySegment right;
    private MemorySegment out;

    @Setup
    public void allocate() {
        left = buffer();
        right = buffer();
        out = buffer();
    }

    private MemorySegment buffer() {
        return heap
                ? MemorySegment.ofArray(new double[bytes / Double.BYTES])
                : Arena.ofAuto().allocate(bytes, 64);
    }

    @Benchmark
    public void sumDoubles() {
        apply(Op.SUM, Datatype.DOUBLE);
    }

    @Benchmark
    public void maxFloats() {
        apply(Op.MAX, Datatype.FLOAT);
    }

    @Benchmark
    public void sumInts() {
        apply(Op.SUM, Datatype.INT);
    }

    @Benchmark
    public void xorBytes() {
        apply(Op.BIT_XOR, Datatype.BYTE);
    }

    private void apply(Op op, Datatype type) {
        reducer.select(op, type).apply(left, 0, right, 0, out, 0, bytes);
    }
}
