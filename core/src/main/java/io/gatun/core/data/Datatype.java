package io.gatun.core.data;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.lang.foreign.MemorySegment;

/** How elements lie in memory. A message is the packed stream of its elements' bytes. Immutable. */
public final class Datatype {
    public static final Datatype BYTE = new Datatype("BYTE", 1);
    public static final Datatype SHORT = new Datatype("SHORT", 2);
    public static final Datatype INT = new Datatype("INT", 4);
    public static final Datatype LONG = new Datatype("LONG", 8);
    public static final Datatype FLOAT = new Datatype("FLOAT", 4);
    public static final Datatype DOUBLE = new Datatype("DOUBLE", 8);

    private final String name;
    private final long size;

    private Datatype(String name, long size) {
        this.name = name;
        this.size = size;
    }

    /** The bytes that one element adds to a message. */
    public long size() {
        return size;
    }

    /** The distance in bytes from one element to the next. */
    public long extent() {
        return size;
    }

    /** Whether any number of elements are, byte for byte, their own packed stream, starting at the buffer's offset. */
    public boolean isContiguous() {
        return true;
    }

    /** Checks that {@code count} elements at {@code offset} lie inside {@code data}, and returns their packed size. */
    public long checkFits(MemorySegment data, long offset, long count) {
        long bytes = count * size;
        if ((count | offset | bytes) < 0 || Math.multiplyHigh(count, size) != 0 || bytes > data.byteSize() - offset) {
            throw new GatunException(
                    count < 0 ? Kind.COUNT : Kind.BUFFER,
                    "a count of %d %s at offset %d does not fit a buffer of %d bytes"
                            .formatted(count, name, offset, data.byteSize()));
        }
        return bytes;
    }

    /** Copies {@code bytes} of the packed stream of the elements at {@code offset}, from any {@code position} on. */
    public void pack(MemorySegment data, long offset, long position, MemorySegment to, long toOffset, long bytes) {
        MemorySegment.copy(data, offset + position, to, toOffset, bytes);
    }

    /** The reverse of {@link #pack}. Pieces may start and end inside an element. */
    public void unpack(
            MemorySegment data, long offset, long position, MemorySegment from, long fromOffset, long bytes) {
        MemorySegment.copy(from, fromOffset, data, offset + position, bytes);
    }

    @Override
    public String toString() {
        return name;
    }
}
