package io.gatun.mpj;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.facade.JavaMemory;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Objects that are all null or arrays of primitives, of any depth, in a form that needs no serialisation. A table
 * describes them and holds the short rows. Long rows stay out of it, to travel straight from array to array.
 *
 * <pre>
 * int MARK | int least bytes of a long row | int objects | an entry for each array, depth first | the short rows
 * entry: int dimensions * 8 + primitive, int length | int NULL, int 0 | int REPEATED, int index of the earlier array
 * </pre>
 */
public final class Rows {
    /** No serialised stream or packed buffer starts like this. */
    private static final int MARK = 0x524F5753;

    private static final int HEAD = 3 * Integer.BYTES;
    private static final int ENTRY = 2 * Integer.BYTES;
    private static final int NULL = -1;
    private static final int REPEATED = -2;
    private static final List<Class<?>> PRIMITIVES = List.of(
            double.class, int.class, float.class, long.class, byte.class, char.class, short.class, boolean.class);

    private final @Nullable Object[] objects;
    private final long longBytes;
    private final List<JavaMemory> shortRows = new ArrayList<>();
    private final List<JavaMemory> longRows = new ArrayList<>();
    private long shortBytes;
    private ByteBuffer table;

    private Rows(@Nullable Object[] objects, int longBytes, ByteBuffer table) {
        this.objects = objects;
        this.longBytes = longBytes;
        this.table = table;
    }

    /** Null if some object is of another kind. */
    public static @Nullable Rows of(@Nullable Object[] objects, int longBytes) {
        Rows rows = new Rows(objects, longBytes, ByteBuffer.allocate(HEAD + ENTRY));
        rows.table.putInt(MARK).putInt(longBytes).putInt(objects.length);
        if (!rows.describe(objects, new IdentityHashMap<>())) {
            return null;
        }
        rows.resize(rows.table.position() + rows.shortBytes);
        rows.copyShortRows(true);
        return rows;
    }

    /** Makes the arrays, or returns null if the bytes are no table. The caller fills the {@link #longRows()}. */
    public static @Nullable Rows read(byte[] bytes) {
        ByteBuffer table = ByteBuffer.wrap(bytes);
        if (bytes.length < HEAD || table.getInt() != MARK) {
            return null;
        }
        int longBytes = table.getInt();
        Rows rows = new Rows(new Object[table.getInt()], longBytes, table);
        rows.make(rows.objects, new ArrayList<>());
        rows.copyShortRows(false);
        return rows;
    }

    public byte[] table() {
        return table.array();
    }

    public List<JavaMemory> longRows() {
        return longRows;
    }

    /** What was read, once the long rows have been filled. */
    public @Nullable Object[] objects() {
        for (JavaMemory row : longRows) {
            row.copyBack();
        }
        return objects;
    }

    private boolean describe(@Nullable Object[] arrays, Map<Object, Integer> seen) {
        for (Object array : arrays) {
            if (array == null) {
                append(NULL, 0);
                continue;
            }
            int code = codeOf(array.getClass());
            if (code < 0) {
                return false;
            }
            Integer earlier = seen.putIfAbsent(array, seen.size());
            if (earlier != null) {
                append(REPEATED, earlier);
                continue;
            }
            append(code, Array.getLength(array));
            if (array instanceof Object[] inner) {
                describe(inner, seen);
            } else {
                addRow(array);
            }
        }
        return true;
    }

    private void make(@Nullable Object[] arrays, List<Object> made) {
        for (int i = 0; i < arrays.length; i++) {
            int code = table.getInt();
            int value = table.getInt();
            if (code == REPEATED) {
                arrays[i] = made.get(value);
            } else if (code != NULL) {
                Object array = Array.newInstance(componentOf(code), value);
                arrays[i] = array;
                made.add(array);
                if (array instanceof Object[] inner) {
                    make(inner, made);
                } else {
                    addRow(array);
                }
            }
        }
    }

    /** Negative unless the class is an array whose innermost elements are primitives. */
    private static int codeOf(Class<?> type) {
        int dimensions = 0;
        Class<?> element = type;
        for (; element.isArray(); element = element.getComponentType()) {
            dimensions++;
        }
        return element.isPrimitive() ? dimensions * PRIMITIVES.size() + PRIMITIVES.indexOf(element) : -1;
    }

    private static Class<?> componentOf(int code) {
        Class<?> component = PRIMITIVES.get(code % PRIMITIVES.size());
        for (int dimensions = code / PRIMITIVES.size(); dimensions > 1; dimensions--) {
            component = component.arrayType();
        }
        return component;
    }

    private void addRow(Object array) {
        JavaMemory row = JavaMemory.of(array);
        long bytes = row.segment().byteSize();
        if (bytes >= longBytes) {
            longRows.add(row);
        } else {
            shortRows.add(row);
            shortBytes += bytes;
        }
    }

    private void append(int code, int value) {
        if (table.remaining() < ENTRY) {
            resize(2L * table.capacity());
        }
        table.putInt(code).putInt(value);
    }

    private void resize(long bytes) {
        if (bytes > Integer.MAX_VALUE - 8) {
            throw new GatunException(Kind.COUNT, "the objects take " + bytes + " bytes, more than an array holds");
        }
        if (bytes != table.capacity()) {
            table = ByteBuffer.allocate((int) bytes).put(table.array(), 0, table.position());
        }
    }

    private void copyShortRows(boolean intoTable) {
        MemorySegment all = MemorySegment.ofArray(table.array());
        long at = table.position();
        for (JavaMemory row : shortRows) {
            long bytes = row.segment().byteSize();
            if (intoTable) {
                MemorySegment.copy(row.segment(), 0, all, at, bytes);
            } else {
                MemorySegment.copy(all, at, row.segment(), 0, bytes);
                row.copyBack();
            }
            at += bytes;
        }
    }
}
