package io.gatun.mpj;

import io.gatun.core.data.Datatype;
import java.lang.reflect.Array;
import mpjbuf.Type;

/** What the array under a datatype holds. The order gives MPJ Express's {@code baseType}, from -1 on. */
public enum Element {
    UNDEFINED(Object[].class, Datatype.BYTE, Type.UNDEFINED),
    NULL(Object[].class, Datatype.BYTE, Type.UNDEFINED),
    BYTE(byte[].class, Datatype.BYTE, Type.BYTE),
    CHAR(char[].class, Datatype.CHAR, Type.CHAR),
    SHORT(short[].class, Datatype.SHORT, Type.SHORT),
    BOOLEAN(boolean[].class, Datatype.BOOLEAN, Type.BOOLEAN),
    INT(int[].class, Datatype.INT, Type.INT),
    LONG(long[].class, Datatype.LONG, Type.LONG),
    FLOAT(float[].class, Datatype.FLOAT, Type.FLOAT),
    DOUBLE(double[].class, Datatype.DOUBLE, Type.DOUBLE),
    PACKED(byte[].class, Datatype.BYTE, Type.BYTE),
    /** Its layout gives each reference a byte, so that the layout's offsets are indices. */
    OBJECT(Object[].class, Datatype.BYTE, Type.OBJECT);

    private static final int OBJECT_CODE = 12;

    public final Class<?> arrayClass;

    @SuppressWarnings("ImmutableEnumChecker") // A datatype's one mutable field is a cache.
    public final Datatype layout;

    @SuppressWarnings("ImmutableEnumChecker") // Immutable, though not annotated.
    public final Type section;

    /** Turns an index into a byte offset. */
    public final int shift;

    Element(Class<?> arrayClass, Datatype layout, Type section) {
        this.arrayClass = arrayClass;
        this.layout = layout;
        this.section = section;
        shift = Long.numberOfTrailingZeros(layout.size());
    }

    @SuppressWarnings("EnumOrdinal") // The constants are declared in the order of their codes.
    public int code() {
        return this == OBJECT ? OBJECT_CODE : ordinal() - 1;
    }

    public Object newArray(int length) {
        return Array.newInstance(arrayClass.getComponentType(), length);
    }
}
