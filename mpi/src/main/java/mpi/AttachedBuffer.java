package mpi;

import io.gatun.facade.SendBuffer;
import org.jspecify.annotations.Nullable;

/** The room for buffered sends. The attached array only gives the budget; each message gets memory of its own. */
final class AttachedBuffer {
    private byte @Nullable [] array;
    final SendBuffer sends = new SendBuffer();

    synchronized void attach(byte @Nullable [] buffer) {
        if (array != null) {
            throw new Failure(MPI.ERR_BUFFER, "a buffer of " + array.length + " bytes is attached already");
        }
        array = Failure.required(buffer, MPI.ERR_BUFFER, "the buffer");
        sends.attach(array.length);
    }

    synchronized byte[] detach() {
        byte[] attached = array;
        if (attached == null) {
            throw new Failure(MPI.ERR_BUFFER, "no buffer is attached");
        }
        sends.detach();
        array = null;
        return attached;
    }
}
