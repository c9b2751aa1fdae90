package io.gatun.facade;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;

/** Packs whole buffers, checked, into and out of the streams that programs assemble themselves. Any thread may call. */
public final class Packing {
    private Packing() {}

    /** Appends the elements to {@code stream} at {@code position}, and returns the position after them. */
    public static long pack(
            MemorySegment data, long offset, long count, Datatype type, MemorySegment stream, long position) {
        long bytes = checkRoom(stream, position, type.checkFits(data, offset, count));
        try {
            type.pack(data, offset, 0, stream, position, bytes);
        } catch (IllegalStateException | WrongThreadException e) {
            throw unusable(e);
        }
        return position + bytes;
    }

    /** The reverse of {@link #pack}. */
    public static long unpack(
            MemorySegment stream, long position, MemorySegment data, long offset, long count, Datatype type) {
        long bytes = checkRoom(stream, position, type.checkFits(data, offset, count));
        try {
            type.unpack(data, offset, 0, stream, position, bytes);
        } catch (IllegalArgumentException | IllegalStateException | WrongThreadException e) {
            throw unusable(e);
        }
        return position + bytes;
    }

    /** The packed stream of the elements, in new memory. */
    public static MemorySegment copyOf(MemorySegment data, long offset, long count, Datatype type) {
        long bytes = type.checkFits(data, offset, count);
        MemorySegment copy = MemorySegment.ofArray(new long[Math.toIntExact(Math.ceilDiv(bytes, Long.BYTES))])
                .asSlice(0, bytes);
        pack(data, offset, count, type, copy, 0);
        return copy;
    }

    private static long checkRoom(MemorySegment stream, long position, long bytes) {
        if (position < 0 || bytes > stream.byteSize() - position) {
            throw new GatunException(
                    position < 0 ? Kind.ARGUMENT : Kind.TRUNCATED,
                    "%d packed bytes at position %d do not fit a buffer of %d bytes"
                            .formatted(bytes, position, stream.byteSize()));
        }
        return bytes;
    }

    private static GatunException unusable(RuntimeException cause) {
        return new GatunException(Kind.BUFFER, "the buffer cannot be used: " + cause.getMessage(), cause);
    }
}
