package io.gatun.core.transport;

import io.gatun.core.memory.Chunk;

/**
 * Lets a link's adapter reach the library and registered memory of both ends. Transfers take any length, and wait in a
 * queue if the adapter has no room. They end in the order of the calls, during a poll. A frame that is committed after a
 * write has ended is seen after its data; nothing else orders frames with transfers.
 */
public interface RemoteMemory {
    /** What {@link #expose} returns if the adapter cannot have the chunk. */
    long NO_KEY = -1;

    /** Registers one of this process's chunks on first use, and returns the key by which this link's peer names it. */
    long expose(Chunk chunk);

    /** Reads the peer's memory into an exposed chunk. */
    void read(Chunk local, long localAddress, long remoteKey, long remoteAddress, long bytes, Completion completion);

    /** Writes from an exposed chunk into the peer's memory. */
    void write(Chunk local, long localAddress, long remoteKey, long remoteAddress, long bytes, Completion completion);

    /** Whether both adapters have atomics. They are atomic only against others that go through the same adapter. */
    boolean hasAtomics();

    /** Stands for this end's adapter: equal for the links that share one. */
    Object adapter();

    /** Adds to an aligned {@code long} of the peer. */
    void fetchAdd(long remoteKey, long remoteAddress, long addend, AtomicCompletion completion);

    /** Sets an aligned {@code long} of the peer if it has the expected value. */
    void compareSwap(long remoteKey, long remoteAddress, long expected, long value, AtomicCompletion completion);
}
