package io.gatun.core.data;

import io.gatun.core.data.Datatype.RunVisitor;
import java.lang.foreign.MemorySegment;

/** Bytes without a gap. */
final class Run extends Layout {
    /** The bytes are reversed in groups of this many, so 1 leaves them as they are. */
    private final int swapWidth;

    Run(long offset, long size, int swapWidth) {
        super(offset, size, size, 1);
        this.swapWidth = swapWidth;
    }

    static Run plain(long size) {
        return new Run(0, size, 1);
    }

    boolean isPlain() {
        return swapWidth == 1;
    }

    boolean swapsLike(Run other) {
        return other.swapWidth == swapWidth;
    }

    Run withSize(long newSize) {
        return new Run(offset, newSize, swapWidth);
    }

    @Override
    Run shifted(long delta) {
        return new Run(offset + delta, size, swapWidth);
    }

    @Override
    void movePart(
            Mover mover, MemorySegment data, long at, long position, MemorySegment stream, long streamAt, long bytes) {
        long start = at + offset;
        if (isPlain()) {
            mover.block(data, start + position, stream, streamAt, bytes, 1);
            return;
        }
        long head = Math.min(bytes, -position & (swapWidth - 1));
        long body = (bytes - head) & -swapWidth;
        moveBytes(mover, data, start, position, stream, streamAt, head);
        mover.block(data, start + position + head, stream, streamAt + head, body, swapWidth);
        long done = head + body;
        moveBytes(mover, data, start, position + done, stream, streamAt + done, bytes - done);
    }

    /** Moves the bytes of a swapped value that the stream cuts. */
    private void moveBytes(
            Mover mover,
            MemorySegment data,
            long start,
            long position,
            MemorySegment stream,
            long streamAt,
            long bytes) {
        for (long i = 0; i < bytes; i++) {
            long mirrored = start + ((position + i) ^ (swapWidth - 1));
            mover.block(data, mirrored, stream, streamAt + i, 1, 1);
        }
    }

    @Override
    void moveWhole(
            Mover mover,
            MemorySegment data,
            long at,
            long stride,
            MemorySegment stream,
            long streamAt,
            long streamStride,
            long count) {
        if (stride == size && streamStride == size) {
            movePart(mover, data, at, 0, stream, streamAt, count * size);
        } else if (isPlain() && size <= SHORT_RUN_BYTES) {
            if (streamStride != size || !mover.dense(data, at + offset, stride, stream, streamAt, (int) size, count)) {
                moveByWords(mover, data, at + offset, stride, stream, streamAt, streamStride, count);
            }
        } else if (isPlain()) {
            mover.strided(data, at + offset, stride, stream, streamAt, streamStride, size, count);
        } else {
            for (long i = 0; i < count; i++) {
                mover.block(data, at + offset + i * stride, stream, streamAt + i * streamStride, size, swapWidth);
            }
        }
    }

    /** Moves the first word of many runs, then the second, and so on: each is a loop without branches. */
    private void moveByWords(
            Mover mover,
            MemorySegment data,
            long start,
            long stride,
            MemorySegment stream,
            long streamAt,
            long streamStride,
            long count) {
        long tile = size == firstWord(size) ? count : TILE_BYTES / SHORT_RUN_BYTES;
        for (long i = 0; i < count; i += tile) {
            long runs = Math.min(tile, count - i);
            for (long done = 0; done < size; done += firstWord(size - done)) {
                long streamStart = streamAt + i * streamStride + done;
                mover.strided(
                        data,
                        start + i * stride + done,
                        stride,
                        stream,
                        streamStart,
                        streamStride,
                        firstWord(size - done),
                        runs);
            }
        }
    }

    private static long firstWord(long bytes) {
        return Math.min(Long.BYTES, Long.highestOneBit(bytes));
    }

    @Override
    void visitPart(long at, long position, long bytes, RunVisitor visitor) {
        visitor.visit(at + offset + position, bytes);
    }
}
