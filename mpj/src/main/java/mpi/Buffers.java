package mpi;

import io.gatun.facade.JavaMemory;
import io.gatun.facade.JavaMemoryCache;
import io.gatun.mpj.Element;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/** The arrays that calls are given, each with an offset, a count and a datatype. */
final class Buffers {
    private Buffers() {}

    /** Pass on its segment with {@link #start}, and after writing to it call {@link JavaMemory#copyBack()}. */
    static JavaMemory memory(@Nullable Object array, int offset, long count, Datatype type) {
        if (array != null && array.getClass() == type.element.arrayClass && !(array instanceof boolean[])) {
            return JavaMemoryCache.of(array);
        }
        check(array, offset, count, type);
        return array instanceof boolean[] flags && count > 0
                ? JavaMemory.copyOf(flags, offset - type.reachBelow(count), offset + type.reachAbove(count))
                : JavaMemory.NONE;
    }

    /** As {@link #memory}, for a call whose blocks may lie anywhere. */
    static JavaMemory whole(@Nullable Object array, Datatype type) {
        checkClass(array, type);
        return JavaMemoryCache.of(array);
    }

    /** Where the element at {@code offset} is in the memory's segment. */
    static long start(JavaMemory memory, int offset, Datatype type) {
        return memory.equals(JavaMemory.NONE) ? 0 : memory.offsetOf((long) offset << type.element.shift);
    }

    /** Checks that the array is of the type's kind and holds the items, and returns their number of elements. */
    static int check(@Nullable Object array, int offset, long count, Datatype type) {
        if (count < 0) {
            throw new MPIException("the count " + count + " is negative");
        }
        if (count == 0 || type.Size() == 0) {
            return 0;
        }
        checkClass(MPIException.ifNull(array, "the buffer"), type);
        int length = Array.getLength(array);
        if (offset < type.reachBelow(count)
                || (long) offset + type.reachAbove(count) > length
                || count * type.Size() > Integer.MAX_VALUE) {
            throw new MPIException("a count of %d of %s at offset %d does not fit an array of %d elements"
                    .formatted(count, type, offset, length));
        }
        return (int) (count * type.Size());
    }

    private static void checkClass(@Nullable Object array, Datatype type) {
        boolean hasElements = type.element != Element.NULL && type.element != Element.UNDEFINED;
        if (array != null && !(hasElements && type.element.arrayClass.isInstance(array))) {
            throw new MPIException("a buffer of type " + array.getClass().getTypeName() + " does not go with " + type
                    + (hasElements ? ", which needs " + type.element.arrayClass.getSimpleName() : ""));
        }
    }

    /** The elements of the items, one after the other in a new array. */
    static Object gather(@Nullable Object array, int offset, int count, Datatype type) {
        int length = check(array, offset, count, type);
        Object row = type.element.newArray(length);
        copyRuns(array, offset, type, row, length, true);
        return row;
    }

    /** The reverse of {@link #gather}. The row may end early, even inside an item. */
    static void scatter(Object row, @Nullable Object array, int offset, int count, Datatype type) {
        int room = check(array, offset, count, type);
        int length = Array.getLength(row);
        if (length > room) {
            throw new MPIException(length + " elements have come, but the call has room for " + room);
        }
        try {
            copyRuns(array, offset, type, row, length, false);
        } catch (ArrayStoreException e) {
            throw new MPIException("the buffer cannot hold an object that has come: " + e.getMessage());
        }
    }

    private static void copyRuns(
            @Nullable Object array, int offset, Datatype type, Object row, int length, boolean toRow) {
        if (array == null || length == 0) {
            return;
        }
        if (type.layout.isContiguous()) {
            System.arraycopy(toRow ? array : row, toRow ? offset : 0, toRow ? row : array, toRow ? 0 : offset, length);
            return;
        }
        int shift = type.element.shift;
        int[] done = {0};
        type.layout.forEachRun((long) offset << shift, 0, (long) length << shift, (at, bytes) -> {
            int index = (int) (at >> shift);
            int run = (int) (bytes >> shift);
            if (toRow) {
                System.arraycopy(array, index, row, done[0], run);
            } else {
                System.arraycopy(row, done[0], array, index, run);
            }
            done[0] += run;
        });
    }

    /** MPJ Express copies what it sends before it receives, so programs pass one array for both. */
    @SuppressWarnings("ReferenceEquality") // Arrays have no other equality.
    static boolean areSame(@Nullable Object send, @Nullable Object receive) {
        return send == receive && send != null;
    }

    /** The array to send from, or a copy if the call receives into it too. */
    static @Nullable Object apart(@Nullable Object send, @Nullable Object receive) {
        if (send == null || !areSame(send, receive) || !send.getClass().isArray()) {
            return send;
        }
        int length = Array.getLength(send);
        Object copy = Array.newInstance(send.getClass().getComponentType(), length);
        System.arraycopy(send, 0, copy, 0, length);
        return copy;
    }
}
