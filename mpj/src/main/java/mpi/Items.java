package mpi;

import io.gatun.facade.JavaMemory;
import io.gatun.mpj.Element;
import io.gatun.mpj.Serial;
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

    byte[] encode() {
        return buffer instanceof Buffer packed && type.element == Element.PACKED
                ? packed.getBytes()
                : Serial.write((Object[]) Buffers.gather(buffer, offset, count, type));
    }

    void decode(byte[] bytes, @Nullable ClassLoader loader) {
        if (buffer instanceof Buffer packed && type.element == Element.PACKED) {
            packed.setBytes(bytes);
        } else {
            Buffers.scatter(Serial.read(bytes, 0, bytes.length, loader), buffer, offset, count, type);
        }
    }
}
