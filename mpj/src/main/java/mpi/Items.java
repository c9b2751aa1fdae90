package mpi;

import io.gatun.facade.JavaMemory;
import io.gatun.mpj.Element;
import io.gatun.mpj.Rows;
import io.gatun.mpj.serial.Serial;
import java.util.List;
import mpjbuf.Buffer;
import org.jspecify.annotations.Nullable;

/** The four arguments that describe one side of a call. */
record Items(@Nullable Object buffer, int offset, int count, Datatype type) {
    /** Items in encoded form. If the bytes are a table of rows, the long rows travel after it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Body(byte[] bytes, @Nullable Rows rows) {
        /** Of bytes that have arrived. */
        Body(byte[] bytes) {
            this(bytes, Rows.read(bytes));
        }

        List<JavaMemory> longRows() {
            return rows == null ? List.of() : rows.longRows();
        }
    }

    Items {
        Datatype.given(type);
    }

    /** Whether only the sender can know the length of the message, so that it needs an {@link EncodedSend}. */
    static boolean isEncoded(@Nullable Object buffer, Datatype type) {
        Element element = Datatype.given(type).element;
        return element == Element.OBJECT || (element == Element.PACKED && buffer instanceof Buffer);
    }

    boolean isEncoded() {
        return isEncoded(buffer, type);
    }

    JavaMemory memory() {
        return Buffers.memory(buffer, offset, count, type);
    }

    long start(JavaMemory memory) {
        return Buffers.start(memory, offset, type);
    }

    /** The number of objects among the items. */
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

    /** See {@link Buffers#gather}. */
    Object gather() {
        return Buffers.gather(buffer, offset, count, type);
    }

    void scatter(Object row) {
        Buffers.scatter(row, buffer, offset, count, type);
    }

    /** In one piece. */
    byte[] encode() {
        return encode(Integer.MAX_VALUE).bytes;
    }

    Body encode(int longRowBytes) {
        if (buffer instanceof Buffer packed && type.element == Element.PACKED) {
            return new Body(packed.getBytes(), null);
        }
        Object[] objects = (Object[]) gather();
        Rows rows = Rows.of(objects, longRowBytes);
        return new Body(rows != null ? rows.table() : Serial.write(objects), rows);
    }

    /** @param loader as for {@link Serial#read} */
    void decode(Body body, @Nullable ClassLoader loader) {
        if (body.rows != null) {
            scatter(body.rows.objects());
        } else if (buffer instanceof Buffer packed && type.element == Element.PACKED) {
            packed.setBytes(body.bytes);
        } else {
            scatter(Serial.read(body.bytes, 0, body.bytes.length, loader));
        }
    }
}
