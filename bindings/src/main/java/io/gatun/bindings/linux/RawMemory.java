package io.gatun.bindings.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;

/** Access to memory by address. Nothing here checks that an address is mapped. Any thread may call. */
public final class RawMemory {
    /** The whole address space, always alive, so that an offset is an address. */
    public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    // A buffer's accessors would be cheaper to compile. But a segment's buffer has a session, and the JIT has one
    // profile for all buffers: a program's own loops would check for sessions too, and take a third longer.
    private static final VarHandle INT = JAVA_INT_UNALIGNED.varHandle();
    private static final VarHandle LONG = JAVA_LONG_UNALIGNED.varHandle();

    private RawMemory() {}

    /** A plain load, which is atomic if it is aligned. Order it with fences. So are its three kin. */
    @NoInline
    public static int getInt(long address) {
        return (int) INT.get(ALL, address);
    }

    @NoInline
    public static long getLong(long address) {
        return (long) LONG.get(ALL, address);
    }

    @NoInline
    public static void putInt(long address, int value) {
        INT.set(ALL, address, value);
    }

    @NoInline
    public static void putLong(long address, long value) {
        LONG.set(ALL, address, value);
    }

    /** Whether offsets in the segment are addresses, as in {@link #ALL}. */
    public static boolean isAll(MemorySegment segment) {
        return segment.byteSize() == ALL.byteSize();
    }

    /** A segment over the given bytes that lives as long as {@code arena}, whose end runs {@code cleanup}. */
    public static MemorySegment view(long address, long bytes, Arena arena, Runnable cleanup) {
        return MemorySegment.ofAddress(address).reinterpret(bytes, arena, new Cleanup(cleanup));
    }

    /** A segment over the given bytes that lives as long as {@code arena}. */
    public static MemorySegment view(long address, long bytes, Arena arena) {
        return MemorySegment.ofAddress(address).reinterpret(bytes, arena, null);
    }

    private record Cleanup(Runnable action) implements Consumer<MemorySegment> {
        @Override
        public void accept(MemorySegment ended) {
            action.run();
        }
    }
}
