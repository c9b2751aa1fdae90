package io.gatun.bindings.linux;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/** Access to memory by address. Nothing here checks that an address is mapped. Any thread may call. */
public final class RawMemory {
    /** The whole address space, always alive, so that an offset is an address. */
    public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private RawMemory() {}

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
