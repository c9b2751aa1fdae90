package io.gatun.shm;

import io.gatun.bindings.linux.Descriptors;
import io.gatun.bindings.linux.ErrnoException;
import io.gatun.bindings.linux.MemoryFiles;
import io.gatun.bindings.linux.RawMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The chunks that one peer has passed to this process. */
final class PeerMemory implements AutoCloseable {
    /** Running it unmaps it. */
    record Mapping(long address, long bytes) implements Runnable {
        /** Maps a whole memory file and closes the descriptor. Returns null if the system refuses. */
        static @Nullable Mapping of(int descriptor) {
            try {
                long bytes = MemoryFiles.sealedSize(descriptor);
                return new Mapping(MemoryFiles.map(descriptor, 0, bytes), bytes);
            } catch (ErrnoException | IllegalArgumentException refused) {
                return null;
            } finally {
                Descriptors.close(descriptor);
            }
        }

        @Override
        public void run() {
            MemoryFiles.unmap(address, bytes);
        }
    }

    private final Int2ObjectHashMap<Mapping> unclaimed = new Int2ObjectHashMap<>();
    private final Int2ObjectHashMap<MemorySegment> attached = new Int2ObjectHashMap<>();
    private @Nullable Arena arena;

    void add(int chunkId, int descriptor) {
        Mapping mapping = Mapping.of(descriptor);
        Mapping replaced = mapping == null ? null : unclaimed.put(chunkId, mapping);
        if (replaced != null) {
            replaced.run();
        }
    }

    @Nullable
    MemorySegment attach(int chunkId) {
        MemorySegment memory = attached.get(chunkId);
        if (memory == null && unclaimed.containsKey(chunkId)) {
            arena = arena != null ? arena : Arena.ofShared();
            memory = adopt(chunkId, arena);
            attached.put(chunkId, memory);
        }
        return memory;
    }

    @Nullable
    MemorySegment adopt(int chunkId, Arena owner) {
        Mapping mapping = unclaimed.remove(chunkId);
        return mapping == null ? null : RawMemory.view(mapping.address, mapping.bytes, owner, mapping);
    }

    @Override
    public void close() {
        unclaimed.values().forEach(Mapping::run);
        unclaimed.clear();
        attached.clear();
        if (arena != null) {
            arena.close();
        }
    }
}
