package io.gatun.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.rdma.WorkLayout.Buffer;
import io.gatun.bindings.rdma.WorkLayout.Request;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * What sends and receives share: an id, buffers, and the next request of a chain. For one thread at a time; it needs no
 * closing, and no method allocates. A request may be changed or posted again as soon as a post returns, but the bytes
 * of its buffers belong to the adapter until it completes.
 *
 * @param <R> the kind of request, which every setter returns
 */
public abstract sealed class WorkRequest<R extends WorkRequest<R>> permits SendRequest, ReceiveRequest {
    private static final int MAX_BUFFERS = 1024;
    private static final long MAX_BUFFER_BYTES = 1L << 31;

    final MemorySegment memory;
    final long address;

    @Nullable
    R next;

    private final long buffersOffset;
    private final @Nullable MemoryRegion[] regions;
    private int bufferCount;
    private long bytes;

    WorkRequest(long structBytes, int maxBuffers) {
        Checks.range("the number of buffers", maxBuffers, 1, MAX_BUFFERS);
        buffersOffset = structBytes;
        regions = new MemoryRegion[maxBuffers];
        memory = Arena.ofAuto().allocate(structBytes + maxBuffers * Buffer.BYTES, Long.BYTES);
        address = memory.address();
        memory.set(JAVA_LONG, Request.BUFFERS, address + buffersOffset);
    }

    /** Sets what {@link Completions#id} will report. */
    public final R id(long id) {
        memory.set(JAVA_LONG, Request.ID, id);
        return self();
    }

    /** Makes the whole region the only buffer. */
    public final R buffer(MemoryRegion region) {
        return buffer(region, 0, region.bytes());
    }

    /** Makes part of a region, of at most 2 GiB, the only buffer. */
    public final R buffer(MemoryRegion region, long offset, long length) {
        checkRange(region, offset, length);
        bufferCount = 0;
        bytes = 0;
        return append(region, offset, length);
    }

    /** Adds a buffer after the others, to gather from or scatter to. */
    public final R addBuffer(MemoryRegion region, long offset, long length) {
        checkRange(region, offset, length);
        Checks.range("the number of buffers in this request", bufferCount + 1L, 1, regions.length);
        return append(region, offset, length);
    }

    /** Makes the request empty, as it was at first. */
    public final R noBuffer() {
        bufferCount = 0;
        bytes = 0;
        memory.set(JAVA_INT, Request.BUFFER_COUNT, 0);
        return self();
    }

    /** Chains a request behind this one, so that one post, and one doorbell, takes both. Null ends the chain. */
    public final R next(@Nullable R following) {
        next = following;
        memory.set(JAVA_LONG, Request.NEXT, following == null ? 0 : following.address);
        return self();
    }

    /** The total length of its buffers. */
    public final long bytes() {
        return bytes;
    }

    @SuppressWarnings("unchecked") // Each of the permitted classes names itself as R.
    private R self() {
        return (R) this;
    }

    /** Throws unless a queue can take it. Providers would report some of these faults as a full queue, or crash. */
    void check(ProtectionDomain domain, int maxBuffers, int maxInlineBytes) {
        Checks.range("the number of buffers for this queue", bufferCount, 0, maxBuffers);
        for (int i = 0; i < bufferCount; i++) {
            MemoryRegion region = regions[i];
            if (region == null || !region.isOpen() || !region.domain.equals(domain)) {
                throw new GatunException(Kind.BUFFER, region + " is closed, or is not in the queue's domain");
            }
        }
    }

    private R append(MemoryRegion region, long offset, long length) {
        // Some adapters read a length of 0 as 2 GiB.
        if (length > 0) {
            long buffer = buffersOffset + bufferCount * Buffer.BYTES;
            memory.set(JAVA_LONG, buffer + Buffer.ADDRESS, region.address() + offset);
            memory.set(JAVA_INT, buffer + Buffer.LENGTH, (int) length);
            memory.set(JAVA_INT, buffer + Buffer.KEY, region.localKey);
            // Storing a reference costs a barrier of the collector, and the region seldom changes.
            if (!region.equals(regions[bufferCount])) {
                regions[bufferCount] = region;
            }
            bufferCount++;
            bytes += length;
        }
        memory.set(JAVA_INT, Request.BUFFER_COUNT, bufferCount);
        return self();
    }

    private static void checkRange(MemoryRegion region, long offset, long length) {
        if (offset < 0 || length < 0 || length > MAX_BUFFER_BYTES || offset > region.bytes() - length) {
            throw new GatunException(
                    Kind.BUFFER,
                    "%d bytes at offset %d do not fit %s, or exceed 2 GiB".formatted(length, offset, region));
        }
    }
}
