package io.gatun.mpj;

import io.gatun.core.Channel;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Memory for the copies that non-blocking sends make. Long ones are library memory, which a receiver on this node reads
 * directly, so the copy adds none to the path of an array. What is never given back is left to the collector.
 */
public final class CopyPool {
    private static final long SHORT_BYTES = 16 * 1024;
    private static final long KEPT_BYTES = 64L << 20;

    private final Channel channel;
    private final List<MemorySegment> free = new ArrayList<>();
    private long freeBytes;

    public CopyPool(Channel channel) {
        this.channel = channel;
    }

    public MemorySegment take(long bytes) {
        if (bytes <= SHORT_BYTES) {
            return MemorySegment.ofArray(new byte[(int) bytes]);
        }
        // Eight sizes for each power of two.
        long step = Long.highestOneBit(bytes) / 8;
        long rounded = Math.ceilDiv(bytes, step) * step;
        synchronized (this) {
            for (int i = free.size() - 1; i >= 0; i--) {
                if (free.get(i).byteSize() == rounded) {
                    freeBytes -= rounded;
                    return free.remove(i);
                }
            }
        }
        return channel.allocate(rounded);
    }

    public void giveBack(MemorySegment copy) {
        if (copy.isNative()) {
            synchronized (this) {
                free.add(copy);
                freeBytes += copy.byteSize();
                while (freeBytes > KEPT_BYTES) {
                    freeBytes -= free.removeFirst().byteSize();
                }
            }
        }
    }
}
