package mpi;

import io.gatun.facade.JavaMemory;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;

/**
 * The work of a program's own {@link Op}: it sets {@code inOut[i] = in[i] op inOut[i]} for {@code count} elements.
 * Override either method. It may run on any thread, several times for one reduction, and must not communicate.
 */
public abstract class UserFunction {
    public UserFunction() {}

    /** Gets copies of the operands as arrays of the datatype's primitive; for structs and pairs, {@code byte[]}. */
    public void call(Object inVec, Object inOutVec, int count, Datatype datatype) throws MPIException {
        throw new MPIException(MPI.ERR_OP, getClass().getName() + " overrides neither of the call methods", null);
    }

    /** Gets the operands without a copy, in native byte order. The buffers are valid during the call only. */
    public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype datatype) throws MPIException {
        callWithArrays(MemorySegment.ofBuffer(in), MemorySegment.ofBuffer(inOut), count, datatype);
    }

    final void callWithArrays(MemorySegment in, MemorySegment inOut, int count, Datatype datatype) throws MPIException {
        Object result = toArray(inOut, datatype);
        call(toArray(in, datatype), result, count, datatype);
        MemorySegment.copy(JavaMemory.of(result).segment(), 0, inOut, 0, inOut.byteSize());
    }

    private static Object toArray(MemorySegment memory, Datatype type) {
        int length = Math.toIntExact(Math.ceilDiv(memory.byteSize(), type.primitive.byteSize()));
        return JavaMemory.filled(Array.newInstance(type.primitive.carrier(), length), memory);
    }
}
