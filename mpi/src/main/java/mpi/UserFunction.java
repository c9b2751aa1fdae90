package mpi;

import io.gatun.facade.JavaMemory;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * The work of a program's own {@link Op}: it sets {@code inOut[i] = in[i] op inOut[i]} for {@code count} elements.
 * Override either method. It may run on any thread, several times for one reduction, and must not communicate.
 */
public abstract class UserFunction {
    /** Direct buffers that no call is using. Weak, so that a long one does not stay for good. */
    private static final Queue<WeakReference<ByteBuffer>> SPARE = new ConcurrentLinkedQueue<>();

    public UserFunction() {}

    /** Gets copies of the operands as arrays of the datatype's primitive; for structs and pairs, {@code byte[]}. */
    public void call(Object inVec, Object inOutVec, int count, Datatype datatype) throws MPIException {
        throw new MPIException(MPI.ERR_OP, getClass().getName() + " overrides neither of the call methods", null);
    }

    /** Gets the operands in direct buffers of native byte order, which are valid during the call only. */
    public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype datatype) throws MPIException {
        callWithArrays(MemorySegment.ofBuffer(in), MemorySegment.ofBuffer(inOut), count, datatype);
    }

    final boolean takesBuffers() {
        try {
            return getClass()
                            .getMethod("call", ByteBuffer.class, ByteBuffer.class, int.class, Datatype.class)
                            .getDeclaringClass()
                    != UserFunction.class;
        } catch (NoSuchMethodException e) {
            throw new LinkageError("UserFunction declares it", e);
        }
    }

    /** Copies, since using a segment's own {@code asByteBuffer()} makes the JIT slow down all of a program's buffers. */
    final void callWithBuffers(MemorySegment in, MemorySegment inOut, int count, Datatype datatype)
            throws MPIException {
        int bytes = Math.toIntExact(in.byteSize());
        ByteBuffer left = borrow(bytes);
        ByteBuffer right = borrow(bytes);
        call(copyOf(in, left), copyOf(inOut, right), count, datatype);
        MemorySegment.copy(MemorySegment.ofBuffer(right), 0, inOut, 0, bytes);
        SPARE.add(new WeakReference<>(left));
        SPARE.add(new WeakReference<>(right));
    }

    private static ByteBuffer borrow(int bytes) {
        WeakReference<ByteBuffer> spare = SPARE.poll();
        ByteBuffer buffer = spare == null ? null : spare.get();
        return buffer != null && buffer.capacity() >= bytes ? buffer : ByteBuffer.allocateDirect(bytes);
    }

    private static ByteBuffer copyOf(MemorySegment operand, ByteBuffer room) {
        MemorySegment.ofBuffer(room).copyFrom(operand);
        return room.slice(0, (int) operand.byteSize()).order(ByteOrder.nativeOrder());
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
