package io.gatun.core.transport;

import java.lang.foreign.MemorySegment;

/**
 * Lets a stream link move native memory with no copy into frames. The segments are accessible from any thread, but
 * their arenas may close at any time: that fails the transfer, at both ends if it is the sender's, and never the link.
 */
public interface BulkStream {
    /** Commits the claimed frame with bulk data behind it. Claims may fail until the data has left. */
    void commitWith(MemorySegment data, long offset, long bytes, Completion completion);

    /**
     * Releases the peeked frame and reads the bulk data behind it. No frame appears until that is done.
     * {@link Link#release()} drops the data instead.
     */
    void releaseInto(MemorySegment data, long offset, long bytes, Completion completion);
}
