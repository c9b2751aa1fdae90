package io.gatun.core.data;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.gatun.core.data.Datatype.RunVisitor;
import java.lang.foreign.MemorySegment;

/** Bytes without a gap. */
final class Run extends Layout {
    /** The bytes are reversed in groups of this many, so 1 leaves them as they are. */
    private final int swapWidth;

    Run(long offset, long size, int swapWidth) {
        super(offset, size);
        this.swapWidth = swapWidth;
    }

    static Run plain(long size) {
        return new Run(0, size, 1);
    }

    boolean isPlain() {
        return swapWidth == 1;
    }

    boolean isContinuedBy(Run next) {
        return next.offset == offset + size && next.swapWidth == swapWidth;
    }

    Run withSize(long newSize) {
        return new Run(offset, newSize, swapWidth);
    }

    @Override
    Layout shifted(long delta) {
        return new Run(offset + delta, size, swapWidth);
    }

    @Override
    void movePart(
            boolean pack, MemorySegment data, long at, long position, MemorySegment stream, long streamAt, long bytes) {
        long start = at + offset;
        long head = Math.min(bytes, -position & (swapWidth - 1));
        long body = (bytes - head) & -swapWidth;
        moveBytes(pack, data, start, position, stream, streamAt, head);
        if (pack) {
            Copies.block(data, start + position + head, stream, streamAt + head, body, swapWidth);
        } else {
            Copies.block(stream, streamAt + head, data, start + position + head, body, swapWidth);
        }
        long done = head + body;
        moveBytes(pack, data, start, position + done, stream, streamAt + done, bytes - done);
    }

    /** Moves the bytes of a swapped value that the stream cuts. */
    private void moveBytes(
            boolean pack,
            MemorySegment data,
            long start,
            long position,
            MemorySegment stream,
            long streamAt,
            long bytes) {
        for (long i = 0; i < bytes; i++) {
            long mirrored = start + ((position + i) ^ (swapWidth - 1));
            if (pack) {
                stream.set(JAVA_BYTE, streamAt + i, data.get(JAVA_BYTE, mirrored));
            } else {
                data.set(JAVA_BYTE, mirrored, stream.get(JAVA_BYTE, streamAt + i));
            }
        }
    }

    @Override
    void moveWhole(
            boolean pack,
            MemorySegment data,
            long at,
            long stride,
            MemorySegment stream,
            long streamAt,
            long streamStride,
            long count) {
        if (stride == size && streamStride == size) {
            movePart(pack, data, at, 0, stream, streamAt, count * size);
        } else if (pack) {
            Copies.strided(data, at + offset, stride, stream, streamAt, streamStride, size, swapWidth, count);
        } else {
            Copies.strided(stream, streamAt, streamStride, data, at + offset, stride, size, swapWidth, count);
        }
    }

    @Override
    void visitPart(long at, long position, long bytes, RunVisitor visitor) {
        visitor.visit(at + offset + position, bytes);
    }
}
