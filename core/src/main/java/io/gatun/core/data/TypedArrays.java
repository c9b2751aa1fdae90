package io.gatun.core.data;

import java.lang.foreign.MemorySegment;

/** The arrays whose elements are wider than a byte. Each kind is a bit, so that an int holds a set of them. */
final class TypedArrays {
    static final int NONE = 0;
    static final int CHARS = 1;
    static final int SHORTS = 2;
    static final int INTS = 4;
    static final int FLOATS = 8;
    static final int LONGS = 16;
    static final int DOUBLES = 32;
    static final int ALL = 63;

    /** Added to a set: the arrays may be cut inside an element. */
    static final int ANY_CUT = 64;

    // Each kind of array has its own class of segment, and asking for the array itself would allocate.
    private static final Class<?> NATIVE = MemorySegment.NULL.getClass();

    /** Apart, so that a program with only native memory loads none of these. */
    private static final class Classes {
        static final Class<?> BYTES = MemorySegment.ofArray(new byte[0]).getClass();
        static final Class<?> CHARS = MemorySegment.ofArray(new char[0]).getClass();
        static final Class<?> SHORTS = MemorySegment.ofArray(new short[0]).getClass();
        static final Class<?> INTS = MemorySegment.ofArray(new int[0]).getClass();
        static final Class<?> FLOATS = MemorySegment.ofArray(new float[0]).getClass();
        static final Class<?> LONGS = MemorySegment.ofArray(new long[0]).getClass();
        static final Class<?> DOUBLES = MemorySegment.ofArray(new double[0]).getClass();
    }

    private TypedArrays() {}

    /** {@link #NONE} for native memory and a {@code byte[]}. */
    static int kindOf(MemorySegment data) {
        Class<?> form = data.getClass();
        return form == NATIVE ? NONE : kindOf(form);
    }

    private static int kindOf(Class<?> form) {
        if (form == Classes.DOUBLES) {
            return DOUBLES;
        } else if (form == Classes.BYTES) {
            return NONE;
        } else if (form == Classes.INTS) {
            return INTS;
        } else if (form == Classes.LONGS) {
            return LONGS;
        } else if (form == Classes.FLOATS) {
            return FLOATS;
        }
        return form == Classes.SHORTS ? SHORTS : form == Classes.CHARS ? CHARS : NONE;
    }

    static int widthOf(int kind) {
        return kind >= LONGS ? Long.BYTES : kind >= INTS ? Integer.BYTES : Short.BYTES;
    }

    static String nameOf(MemorySegment array) {
        return array.heapBase().map(base -> base.getClass().getSimpleName()).orElse("read-only array");
    }
}
