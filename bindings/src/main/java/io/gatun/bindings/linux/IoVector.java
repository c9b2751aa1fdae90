package io.gatun.bindings.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.generated.libc.Libc;
import io.gatun.bindings.generated.libc.iovec;
import io.gatun.bindings.generated.libc.msghdr;
import io.gatun.bindings.generated.tcp.Tcp;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * Ranges of memory for one gathering write or scattering read on a non-blocking socket. One thread at a time may use
 * it. No call allocates.
 *
 * <p>One of the ranges may lie in a segment that another thread can close. That segment goes to the C function as an
 * extra argument, which the function ignores: the linker then refuses it if it is closed, and keeps it open meanwhile.
 */
public final class IoVector {
    /** The error for a range that is not mapped, or not writable. */
    public static final int EFAULT = Tcp.EFAULT();

    private static final int MAX_RANGES = 3;
    private static final MemorySegment SENDMSG =
            Linker.nativeLinker().defaultLookup().findOrThrow("sendmsg");
    private static final MemorySegment RECVMSG =
            Linker.nativeLinker().defaultLookup().findOrThrow("recvmsg");
    private static final MethodHandle DOWNCALL = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_INT, ADDRESS), Errno.CAPTURE);
    private static final long VECTOR = msghdr.sizeof();
    private static final long RANGE_BYTES = iovec.sizeof();

    private final MemorySegment header = Arena.ofAuto().allocate(VECTOR + MAX_RANGES * RANGE_BYTES, Long.BYTES);
    private int count;

    public IoVector() {
        header.set(JAVA_LONG, msghdr.msg_iov$offset(), header.address() + VECTOR);
    }

    /** Adds a range, unless it is empty, to those of the next call. */
    public void add(long address, long bytes) {
        if (bytes > 0) {
            long range = VECTOR + count++ * RANGE_BYTES;
            header.set(JAVA_LONG, range + iovec.iov_base$offset(), address);
            header.set(JAVA_LONG, range + iovec.iov_len$offset(), bytes);
        }
    }

    /**
     * Writes a prefix of the ranges, forgets them, and returns the count or {@code -errno}.
     *
     * @throws IllegalStateException if {@code held} is closed, in which case nothing was written
     */
    public long send(TcpSocket socket, MemorySegment held) {
        return call(SENDMSG, socket, Libc.MSG_NOSIGNAL(), held);
    }

    /** The counterpart of {@link #send}. Returns 0 at the end of the stream. */
    public long receive(TcpSocket socket, MemorySegment held) {
        return call(RECVMSG, socket, 0, held);
    }

    private long call(MemorySegment function, TcpSocket socket, int flags, MemorySegment held) {
        header.set(JAVA_LONG, msghdr.msg_iovlen$offset(), count);
        count = 0;
        try {
            long result =
                    (long) DOWNCALL.invokeExact(function, Errno.state(), socket.descriptor(), header, flags, held);
            return result >= 0 ? result : -Errno.last();
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
