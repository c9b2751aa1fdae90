package mpi;

import io.gatun.SendBuffer;
import org.jspecify.annotations.Nullable;

/** The room for buffered sends. The attached array only gives the budget; each message gets memory of its own. */
final class AttachedBuffer {
    /** Open MPI sends short messages without the attached buffer, so programs that attach too little still work. */
    private static final int SPARE_BYTES = 64 * 1024;

    private byte @Nullable [] array;
    private final SendBuffer sends = new SendBuffer(SPARE_BYTES);

    SendBuffer sends() {
        return sends;
    }

    synchronized void attach(byte @Nullable [] buffer) {
        if (array != null) {
            throw new Failure(MPI.ERR_BUFFER, "a buffer of " + array.length + " bytes is attached already");
        }
        array = Failure.required(buffer, MPI.ERR_BUFFER, "the buffer");
        sends.setCapacity((long) array.length + SPARE_BYTES);
    }

    synchronized byte[] detach() {
        byte[] attached = array;
        if (attached == null) {
            throw new Failure(MPI.ERR_BUFFER, "no buffer is attached");
        }
        sends.flush();
        sends.setCapacity(SPARE_BYTES);
        array = null;
        return attached;
    }
}
