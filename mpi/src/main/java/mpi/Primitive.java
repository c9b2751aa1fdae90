package mpi;

import io.gatun.facade.JavaMemory;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;

/** The element of the Java arrays that a datatype is meant for. */
enum Primitive {
    BYTE(byte.class, 1),
    BOOLEAN(boolean.class, 1),
    CHAR(char.class, 2),
    SHORT(short.class, 2),
    INT(int.class, 4),
    LONG(long.class, 8),
    FLOAT(float.class, 4),
    DOUBLE(double.class, 8);

    private final Class<?> type;
    private final int bytes;

    Primitive(Class<?> type, int bytes) {
        this.type = type;
        this.bytes = bytes;
    }

    int bytes() {
        return bytes;
    }

    /** A new array with the contents of {@code memory}. */
    Object toArray(MemorySegment memory) {
        Object array = Array.newInstance(type, Math.toIntExact(Math.ceilDiv(memory.byteSize(), bytes)));
        return JavaMemory.filled(array, memory);
    }
}
