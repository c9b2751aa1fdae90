package io.gatun.core.data;

import io.gatun.core.data.Datatype.RunVisitor;
import java.lang.foreign.MemorySegment;

/**
 * The bytes of one element, in the simplest form that describes them. It keeps no cursor: any position of the stream is
 * found by a division or a binary search at each level.
 *
 * <p>The {@link Mover} decides which way the moves go. {@code at} is the element's origin in {@code data}.
 */
abstract sealed class Layout permits Run, Strided, Sequence {
    /** Short elements are moved field by field, in tiles of this many bytes, which stay in the first-level cache. */
    static final int TILE_BYTES = 4096;

    /** Up to here, moving a run word by word is faster than a call to copy it. */
    static final int SHORT_RUN_BYTES = 32;

    /** Added to every address in the element. */
    final long offset;

    final long size;

    /** The bitwise or of the offsets at which its runs start and end, whose lowest bit is their alignment. */
    final long cuts;

    /** How many layouts lie inside each other in it. */
    final int depth;

    /** Takes the cuts without the offset. */
    Layout(long offset, long size, long cuts, int depth) {
        this.offset = offset;
        this.size = size;
        this.cuts = cuts | offset;
        this.depth = depth;
    }

    abstract Layout shifted(long delta);

    /** {@code count} copies, {@code stride} apart. */
    final Layout repeated(long count, long stride) {
        if (count == 0 || size == 0) {
            return Run.plain(0);
        }
        if (count == 1) {
            return this;
        }
        if (this instanceof Run run && stride == size) {
            return run.withSize(Math.multiplyExact(size, count));
        }
        return Strided.of(this, count, stride);
    }

    /** Moves a part of one element. */
    abstract void movePart(
            Mover mover, MemorySegment data, long at, long position, MemorySegment stream, long streamAt, long bytes);

    /** Moves {@code count} whole elements, {@code stride} apart in memory and {@code streamStride} in the stream. */
    abstract void moveWhole(
            Mover mover,
            MemorySegment data,
            long at,
            long stride,
            MemorySegment stream,
            long streamAt,
            long streamStride,
            long count);

    /** Moves any stretch of the stream of elements that are {@code stride} apart. */
    final void moveRange(
            Mover mover,
            MemorySegment data,
            long at,
            long stride,
            long position,
            MemorySegment stream,
            long streamAt,
            long bytes) {
        if (bytes == 0) {
            return;
        }
        long element = at + position / size * stride;
        long inside = position % size;
        long done = 0;
        if (inside != 0) {
            done = Math.min(bytes, size - inside);
            movePart(mover, data, element, inside, stream, streamAt, done);
            element += stride;
        }
        long whole = (bytes - done) / size;
        if (whole > 0) {
            moveWhole(mover, data, element, stride, stream, streamAt + done, size, whole);
            done += whole * size;
        }
        if (done < bytes) {
            movePart(mover, data, element + whole * stride, 0, stream, streamAt + done, bytes - done);
        }
    }

    abstract void visitPart(long at, long position, long bytes, RunVisitor visitor);

    final void visitRange(long at, long stride, long position, long bytes, RunVisitor visitor) {
        for (long next = position, end = position + bytes; next < end; ) {
            long inside = next % size;
            long piece = Math.min(end - next, size - inside);
            visitPart(at + next / size * stride, inside, piece, visitor);
            next += piece;
        }
    }
}
