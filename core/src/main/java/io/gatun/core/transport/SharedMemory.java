package io.gatun.core.transport;

import io.gatun.core.memory.Chunk;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Lets the two ends of a link map each other's memory. */
public interface SharedMemory {
    /** Passes a chunk to the peer, once. Call it before naming the chunk in a frame. False means not now. */
    boolean share(Chunk chunk);

    /** A chunk that the peer has shared, mapped for as long as the link lasts, or null if it cannot be mapped. */
    @Nullable
    MemorySegment attach(int chunkId);

    /** Like {@link #attach}, but hands the mapping over to {@code owner}. Once for each chunk. */
    @Nullable
    MemorySegment adopt(int chunkId, Arena owner);

    /** Wakes the peer if it sleeps, so that it sees a flag that has just been set. */
    void wakePeer();
}
