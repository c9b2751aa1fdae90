package mpi;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The layout of a record in a byte buffer. A subclass adds the fields, which follow each other without padding, and
 * gives its {@link Data} methods to read and write them. Each {@code add} method returns the field's offset. Once the
 * layout has been used it is fixed, and any thread may use it.
 */
@SuppressWarnings("TypeParameterUnusedInFormals") // Programs are written against the signatures of getData.
public abstract class Struct {
    private record Field(int offset, int length, Datatype type) {}

    private static final ByteBuffer UNBOUND = ByteBuffer.allocate(0);

    private final List<Field> fields = new ArrayList<>();
    private int extent;
    private volatile @Nullable Datatype type;

    public Struct() {}

    /** The bytes from one record to the next: the end of the last field, rounded up to the widest primitive. */
    public final int getExtent() throws MPIException {
        getType();
        return extent;
    }

    /** The committed datatype of one record. */
    public final Datatype getType() throws MPIException {
        Datatype known = type;
        return known != null ? known : commit();
    }

    private synchronized Datatype commit() throws MPIException {
        Datatype made = type;
        if (made == null) {
            made = Datatype.createStruct(
                    fields.stream().mapToInt(Field::length).toArray(),
                    fields.stream().mapToInt(Field::offset).toArray(),
                    fields.stream().map(Field::type).toArray(Datatype[]::new));
            made.commit();
            extent = made.getExtent();
            type = made;
        }
        return made;
    }

    /** Returns a new object of the subclass's own {@link Data} class. */
    protected abstract Data newData();

    public final <T extends Data> T getData(ByteBuffer buffer) throws MPIException {
        return getData(buffer, 0);
    }

    /** A view of record number {@code index} in the buffer. */
    public final <T extends Data> T getData(ByteBuffer buffer, int index) throws MPIException {
        return view(buffer, Math.multiplyExact(index, getExtent()));
    }

    public final <T extends Data> T getData(byte[] array) throws MPIException {
        return getData(array, 0);
    }

    public final <T extends Data> T getData(byte[] array, int index) throws MPIException {
        return getData(MPI.slice(array, 0), index);
    }

    @SuppressWarnings("unchecked") // The caller knows what its newData returns.
    private <T extends Data> T view(ByteBuffer buffer, int start) {
        Data data = newData();
        data.bytes = buffer;
        data.start = start;
        return (T) data;
    }

    /** Leaves a gap, so that the next field starts at {@code offset}. */
    public final Struct setOffset(int offset) {
        checkOpen();
        if (offset < extent) {
            throw new IllegalArgumentException("offset " + offset + " lies inside the fields, which end at " + extent);
        }
        extent = offset;
        return this;
    }

    public final int addByte() {
        return addByte(1);
    }

    public final int addByte(int length) {
        return add(MPI.BYTE, length);
    }

    public final int addChar() {
        return addChar(1);
    }

    public final int addChar(int length) {
        return add(MPI.CHAR, length);
    }

    public final int addShort() {
        return addShort(1);
    }

    public final int addShort(int length) {
        return add(MPI.SHORT, length);
    }

    public final int addInt() {
        return addInt(1);
    }

    public final int addInt(int length) {
        return add(MPI.INT, length);
    }

    public final int addLong() {
        return addLong(1);
    }

    public final int addLong(int length) {
        return add(MPI.LONG, length);
    }

    public final int addFloat() {
        return addFloat(1);
    }

    public final int addFloat(int length) {
        return add(MPI.FLOAT, length);
    }

    public final int addDouble() {
        return addDouble(1);
    }

    public final int addDouble(int length) {
        return add(MPI.DOUBLE, length);
    }

    public final int addStruct(Struct struct) throws MPIException {
        return addStruct(struct, 1);
    }

    public final int addStruct(Struct struct, int length) throws MPIException {
        return addData(struct.getType(), length);
    }

    public final int addData(Datatype type) throws MPIException {
        return addData(type, 1);
    }

    public final int addData(Datatype type, int length) throws MPIException {
        return Errors.WORLD.call(() -> add(type, length));
    }

    final int add(Datatype fieldType, int length) {
        checkOpen();
        int offset = extent;
        extent = Math.toIntExact(offset + Datatype.defined(fieldType).offsetOf(length));
        fields.add(new Field(offset, length, fieldType));
        return offset;
    }

    private void checkOpen() {
        if (type != null) {
            throw new IllegalStateException("a Struct cannot change once its type, extent or data have been asked for");
        }
    }

    private boolean has(int offset, int index, Datatype fieldType) {
        return fields.stream()
                .anyMatch(field ->
                        field.offset == offset && field.type.equals(fieldType) && index >= 0 && index < field.length);
    }

    /**
     * One record in a buffer. A {@code field} is an offset that an {@code add} method returned, and an {@code index}
     * picks one of its elements; with assertions on, both are checked. As thread-safe as the buffer.
     */
    public abstract class Data {
        private ByteBuffer bytes = UNBOUND;
        private int start;

        public Data() {}

        /** The buffer from this record on, for sending or receiving it. */
        public final ByteBuffer getBuffer() {
            return from(start);
        }

        protected final byte getByte(int field) {
            return getByte(field, 0);
        }

        protected final byte getByte(int field, int index) {
            return bytes.get(locate(field, index, MPI.BYTE, Byte.BYTES));
        }

        protected final void putByte(int field, byte v) {
            putByte(field, 0, v);
        }

        protected final void putByte(int field, int index, byte v) {
            bytes.put(locate(field, index, MPI.BYTE, Byte.BYTES), v);
        }

        protected final char getChar(int field) {
            return getChar(field, 0);
        }

        protected final char getChar(int field, int index) {
            return bytes.getChar(locate(field, index, MPI.CHAR, Character.BYTES));
        }

        protected final void putChar(int field, char v) {
            putChar(field, 0, v);
        }

        protected final void putChar(int field, int index, char v) {
            bytes.putChar(locate(field, index, MPI.CHAR, Character.BYTES), v);
        }

        protected final short getShort(int field) {
            return getShort(field, 0);
        }

        protected final short getShort(int field, int index) {
            return bytes.getShort(locate(field, index, MPI.SHORT, Short.BYTES));
        }

        protected final void putShort(int field, short v) {
            putShort(field, 0, v);
        }

        protected final void putShort(int field, int index, short v) {
            bytes.putShort(locate(field, index, MPI.SHORT, Short.BYTES), v);
        }

        protected final int getInt(int field) {
            return getInt(field, 0);
        }

        protected final int getInt(int field, int index) {
            return bytes.getInt(locate(field, index, MPI.INT, Integer.BYTES));
        }

        protected final void putInt(int field, int v) {
            putInt(field, 0, v);
        }

        protected final void putInt(int field, int index, int v) {
            bytes.putInt(locate(field, index, MPI.INT, Integer.BYTES), v);
        }

        protected final long getLong(int field) {
            return getLong(field, 0);
        }

        protected final long getLong(int field, int index) {
            return bytes.getLong(locate(field, index, MPI.LONG, Long.BYTES));
        }

        protected final void putLong(int field, long v) {
            putLong(field, 0, v);
        }

        protected final void putLong(int field, int index, long v) {
            bytes.putLong(locate(field, index, MPI.LONG, Long.BYTES), v);
        }

        protected final float getFloat(int field) {
            return getFloat(field, 0);
        }

        protected final float getFloat(int field, int index) {
            return bytes.getFloat(locate(field, index, MPI.FLOAT, Float.BYTES));
        }

        protected final void putFloat(int field, float v) {
            putFloat(field, 0, v);
        }

        protected final void putFloat(int field, int index, float v) {
            bytes.putFloat(locate(field, index, MPI.FLOAT, Float.BYTES), v);
        }

        protected final double getDouble(int field) {
            return getDouble(field, 0);
        }

        protected final double getDouble(int field, int index) {
            return bytes.getDouble(locate(field, index, MPI.DOUBLE, Double.BYTES));
        }

        protected final void putDouble(int field, double v) {
            putDouble(field, 0, v);
        }

        protected final void putDouble(int field, int index, double v) {
            bytes.putDouble(locate(field, index, MPI.DOUBLE, Double.BYTES), v);
        }

        protected final <S extends Struct, D extends Struct.Data> D getData(S struct, int field) {
            return getData(struct, field, 0);
        }

        /** A view of a record that is nested in this one. */
        protected final <S extends Struct, D extends Struct.Data> D getData(S struct, int field, int index) {
            Struct nested = struct;
            return nested.view(bytes, locate(field, index, nested.type, nested.extent));
        }

        /** The buffer from a field on that {@link #addData} added. */
        protected final ByteBuffer getBuffer(Datatype type, int field) {
            return from(locate(field, 0, type, 0));
        }

        protected final ByteBuffer getBuffer(Datatype type, int field, int index) throws MPIException {
            return from(Errors.WORLD.call(() ->
                    locate(field, index, type, (int) Datatype.defined(type).extent())));
        }

        private int locate(int field, int index, @Nullable Datatype fieldType, int stride) {
            assert fieldType != null && has(field, index, fieldType)
                    : "no field of that type at offset " + field + " has an element " + index;
            return start + field + index * stride;
        }

        private ByteBuffer from(int position) {
            return position == 0 ? bytes : MPI.slice(bytes, position).order(bytes.order());
        }
    }
}
