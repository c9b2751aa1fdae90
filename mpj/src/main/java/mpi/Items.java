package mpi;

import io.gatun.facade.JavaMemory;
import io.gatun.mpj.Element;
import io.gatun.mpj.Rows;
import io.gatun.mpj.serial.Serial;
import mpjbuf.Buffer;
import org.jspecify.annotations.Nullable;

/** The four arguments that describe one side of a call. */
record Items(@Nullable Object buffer, int offset, int count, Datatype type) {
    Items {
        Datatype.given(type);
    }

    /** Whether only the sender can know the length of the message, so that it travels as a {@link Parcel}. */
    static boolean isParcel(@Nullable Object buffer, Datatype type) {
        Element element = Datatype.given(type).element;
        return element == Element.OBJECT || (element == Element.PACKED && buffer instanceof Buffer);
    }

    boolean isParcel() {
        return isParcel(buffer, type);
    }

    JavaMemory memory() {
        return Buffers.memory(buffer, offset, count, type);
    }

    long start(JavaMemory memory) {
        return Buffers.start(memory, offset, type);
    }

    /** The number of objects that a parcel of these items holds. */
    int objects() {
        return type.element == Element.OBJECT ? Buffers.check(buffer, offset, count, type) : 0;
    }

    /** {@code items} items that start {@code displacement} extents further on. */
    Items block(long displacement, int items) {
        long start = items == 0 ? 0 : offset + displacement * type.Extent();
        if (start != (int) start) {
            throw new MPIException("a block at index " + start + " is outside any array");
        }
        return new Items(buffer, (int) start, items, type);
    }

    private @Nullable Buffer packed() {
        return buffer instanceof Buffer packed && type.element == Element.PACKED ? packed : null;
    }

    /** Null unless the items are arrays of primitives. */
    @Nullable
    Rows rows(int longBytes) {
        return packed() != null ? null : Rows.of((Object[]) Buffers.gather(buffer, offset, count, type), longBytes);
    }

    /** A parcel's items in one piece. */
    byte[] encode() {
        Rows rows = rows(Integer.MAX_VALUE);
        return rows != null ? rows.table() : encodeOther();
    }

    /** For items that have no {@link #rows}. */
    byte[] encodeOther() {
        Buffer packed = packed();
        return packed != null
                ? packed.getBytes()
                : Serial.write((Object[]) Buffers.gather(buffer, offset, count, type));
    }

    /** The caller's loader if decoding needs one, since finding it takes a walk of the stack. */
    @Nullable
    ClassLoader loaderFor(byte[] bytes) {
        return packed() != null || Rows.isTable(bytes) ? null : Serial.callersLoader();
    }

    void decode(byte[] bytes) {
        decode(bytes, loaderFor(bytes));
    }

    void decode(byte[] bytes, @Nullable ClassLoader loader) {
        Buffer packed = packed();
        if (packed != null) {
            packed.setBytes(bytes);
        } else {
            place(Rows.isTable(bytes) ? Rows.read(bytes).objects() : Serial.read(bytes, 0, bytes.length, loader));
        }
    }

    void place(@Nullable Object[] objects) {
        Buffers.scatter(objects, buffer, offset, count, type);
    }
}
