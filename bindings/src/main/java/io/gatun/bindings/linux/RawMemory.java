package io.gatun.bindings.linux;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Consumer;

/** Access to memory by address. Nothing here checks that an address is mapped. Any thread may call. */
public final class RawMemory {
    /** The whole address space, always alive, so that an offset is an address. */
    public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final int WINDOW_BITS = 30;
    private static final int IN_WINDOW = (1 << WINDOW_BITS) - 1;

    /**
     * Buffers over the gibibytes in use, by the low bits of their numbers. Words go through them because a segment's access
     * takes five times as long to interpret, and as long to compile. Races are harmless.
     */
    private static final Window[] WINDOWS = new Window[256];

    private record Window(long number, ByteBuffer bytes) {}

    static {
        Arrays.fill(WINDOWS, new Window(-1, ByteBuffer.allocate(0)));
    }

    private RawMemory() {}

    /** A buffer that has the address at {@link #indexOf}, and a cache line after it. For several accesses at once. */
    public static ByteBuffer windowAt(long address) {
        long number = address >>> WINDOW_BITS;
        Window window = WINDOWS[(int) number & 255];
        return window.number == number ? window.bytes : openWindow(number);
    }

    public static int indexOf(long address) {
        return (int) address & IN_WINDOW;
    }

    private static ByteBuffer openWindow(long number) {
        ByteBuffer bytes = ALL.asSlice(number << WINDOW_BITS, IN_WINDOW + 64L)
                .asByteBuffer()
                .order(ByteOrder.nativeOrder());
        WINDOWS[(int) number & 255] = new Window(number, bytes);
        return bytes;
    }

    /** A plain load, which is atomic if it is aligned. Order it with fences. So are its three kin. */
    @NoInline
    public static int getInt(long address) {
        return windowAt(address).getInt(indexOf(address));
    }

    @NoInline
    public static long getLong(long address) {
        return windowAt(address).getLong(indexOf(address));
    }

    @NoInline
    public static void putInt(long address, int value) {
        windowAt(address).putInt(indexOf(address), value);
    }

    @NoInline
    public static void putLong(long address, long value) {
        windowAt(address).putLong(indexOf(address), value);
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
