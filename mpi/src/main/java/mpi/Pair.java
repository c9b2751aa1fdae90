package mpi;

/** The layout of a value that is followed by its index, as in C. */
abstract class Pair extends Struct {
    static final int VALUE = 0;

    private final int index;

    Pair(Datatype value) {
        add(value, 1);
        index = setOffset(Math.max(Integer.BYTES, (int) value.primitive.byteSize()))
                .addInt();
    }

    abstract class Indexed extends Struct.Data {
        public int getIndex() {
            return getInt(index);
        }

        public void putIndex(int v) {
            putInt(index, v);
        }
    }
}
