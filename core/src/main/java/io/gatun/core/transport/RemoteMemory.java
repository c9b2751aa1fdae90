package io.gatun.core.transport;

import io.gatun.core.memory.Chunk;

/** Lets a link's adapter reach the library memory of both ends. */
public interface RemoteMemory {
    /** What {@link #expose} returns if the adapter cannot have the chunk. */
    long NO_KEY = -1;

    /** Registers one of this process's chunks on first use, and returns the key by which the peer names it. */
    long expose(Chunk chunk);

    /** Reads the peer's memory into an exposed chunk. Takes any length, and queues what the adapter has no room for. */
    void read(Chunk local, long localAddress, long remoteKey, long remoteAddress, long bytes, Completion completion);

    /** The reverse of {@link #read}. The peer sees the data before any frame that is committed after the completion. */
    void write(Chunk local, long localAddress, long remoteKey, long remoteAddress, long bytes, Completion completion);

    /** Whether the adapters have atomics on aligned longs. They are not atomic with those of a CPU. */
    boolean hasAtomics();

    void fetchAdd(long remoteKey, long remoteAddress, long addend, AtomicCompletion completion);

    void compareSwap(long remoteKey, long remoteAddress, long expected, long value, AtomicCompletion completion);
}
