package io.gatun.core.memory;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A range of library memory that something reaches by address. One thread at a time may pin and unpin it. */
public final class Pin {
    /** Null unless pinned. Holding it also keeps the collector from freeing the memory. */
    @Nullable
    MemorySegment segment;

    long address;

    /** Its place in the heap's list. */
    int index;

    /** The block that was freed under it. */
    SharedHeap.@Nullable Block freed;
}
