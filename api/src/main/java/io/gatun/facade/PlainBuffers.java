package io.gatun.facade;

import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Buffers from {@code allocateDirect}, listed so that a slice can be traced back to its buffer. Thread-safe. */
final class PlainBuffers {
    private static final int LEAST_BEFORE_PRUNING = 1024;

    private final List<WeakReference<ByteBuffer>> made = new ArrayList<>();
    private int pruneAt = LEAST_BEFORE_PRUNING;

    ByteBuffer allocate(int bytes) {
        ByteBuffer buffer = ByteBuffer.allocateDirect(bytes);
        add(buffer);
        return buffer;
    }

    private synchronized void add(ByteBuffer buffer) {
        if (made.size() >= pruneAt) {
            made.removeIf(known -> known.refersTo(null));
            pruneAt = Math.max(LEAST_BEFORE_PRUNING, 2 * made.size());
        }
        made.add(new WeakReference<>(buffer));
    }

    /** Takes a search, which only a datatype with negative offsets needs. */
    synchronized @Nullable MemorySegment wholeOf(MemorySegment ofSlice) {
        for (WeakReference<ByteBuffer> known : made.reversed()) {
            ByteBuffer buffer = known.get();
            if (buffer != null && MemorySegment.ofBuffer(buffer).scope().equals(ofSlice.scope())) {
                return MemorySegment.ofBuffer(buffer.duplicate().clear());
            }
        }
        return null;
    }
}
