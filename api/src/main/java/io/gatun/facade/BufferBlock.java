package io.gatun.facade;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.memory.Chunk;
import io.gatun.core.memory.SharedHeap.Lease;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Library memory under a direct buffer, the root, which is a second mapping of it. Every slice and view of the root keeps
 * the root alive. Guarded by the lock of {@link DirectBuffers}.
 */
final class BufferBlock {
    /** Small buffers take whole cache lines, so that ranks which write to two of them never share one. */
    private static final int LINE = 64;

    final long address;
    final int bytes;
    final Lease lease;

    private final WeakReference<ByteBuffer> root;

    /** The lines at which small buffers start, if the block is cut up. */
    private @Nullable BitSet starts;

    private int used;

    BufferBlock(ByteBuffer root, Lease lease) {
        this.root = new WeakReference<>(root);
        this.lease = lease;
        address = MemorySegment.ofBuffer(root).address();
        bytes = root.capacity();
    }

    /** Maps leased memory once more, as a buffer with no session. Null if that fails. */
    static @Nullable ByteBuffer map(Lease lease, int bytes) {
        Chunk chunk = lease.chunk();
        // A pending interrupt would close the file.
        boolean interrupted = Thread.interrupted();
        try (FileChannel file = open(chunk)) {
            return file.map(FileChannel.MapMode.READ_WRITE, lease.address() - chunk.address(), bytes);
        } catch (IOException unavailable) {
            return null;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static FileChannel open(Chunk chunk) throws IOException {
        // The lock keeps the descriptor from being closed, and its number from going to another file.
        synchronized (chunk) {
            return FileChannel.open(Path.of("/proc/self/fd", Integer.toString(chunk.descriptor())), READ, WRITE);
        }
    }

    boolean hasRoom(int length) {
        return length < bytes - used;
    }

    /** Sets room aside for a small buffer, and returns its offset. */
    int cut(int length) {
        if (starts == null) {
            starts = new BitSet(bytes / LINE);
        }
        int offset = used;
        starts.set(offset / LINE);
        // At least one byte more, so that an empty slice at its end is not taken for the next buffer.
        used += (length / LINE + 1) * LINE;
        return offset;
    }

    boolean isDead() {
        return root.refersTo(null);
    }

    /** Whether the segment is of the root, or of a slice or view of it. */
    boolean holds(MemorySegment ofBuffer) {
        ByteBuffer alive = root.get();
        return alive != null && MemorySegment.ofBuffer(alive).scope().equals(ofBuffer.scope());
    }

    /** How far before a segment that it holds the program's buffer starts. */
    long bytesBefore(MemorySegment ofBuffer) {
        int offset = (int) (ofBuffer.address() - address);
        return starts == null ? offset : offset - starts.previousSetBit(offset / LINE) * LINE;
    }

    /** A segment that it holds, with some bytes before it, at the address by which the library knows the memory. */
    MemorySegment translate(MemorySegment ofBuffer, long before) {
        long start = ofBuffer.address() - before + lease.address() - address;
        MemorySegment view = RawMemory.view(start, before + ofBuffer.byteSize(), new Lifetime(ofBuffer.scope()));
        return ofBuffer.isReadOnly() ? view.asReadOnly() : view;
    }

    /** Gives a view the scope of a buffer, through which it keeps the root alive. */
    private record Lifetime(MemorySegment.Scope scope) implements Arena {
        @Override
        public MemorySegment allocate(long byteSize, long byteAlignment) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {
            throw new UnsupportedOperationException();
        }
    }
}
