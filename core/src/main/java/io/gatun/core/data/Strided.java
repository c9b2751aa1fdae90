package io.gatun.core.data;

import io.gatun.core.data.Datatype.RunVisitor;
import java.lang.foreign.MemorySegment;

/** Copies of one layout at equal distances. */
final class Strided extends Layout {
    private final Layout block;
    private final long blocks;
    private final long step;

    private Strided(long offset, Layout block, long blocks, long step) {
        super(offset, Math.multiplyExact(block.size, blocks), block.cuts | step, block.depth + 1);
        this.block = block;
        this.blocks = blocks;
        this.step = step;
    }

    static Strided of(Layout block, long blocks, long step) {
        if (block instanceof Strided inner && inner.blocks * inner.step == step) {
            return new Strided(inner.offset, inner.block, Math.multiplyExact(inner.blocks, blocks), inner.step);
        }
        return new Strided(0, block, blocks, step);
    }

    @Override
    Layout shifted(long delta) {
        return new Strided(offset + delta, block, blocks, step);
    }

    @Override
    void movePart(
            Mover mover, MemorySegment data, long at, long position, MemorySegment stream, long streamAt, long bytes) {
        block.moveRange(mover, data, at + offset, step, position, stream, streamAt, bytes);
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
        long tile = Math.min(count, TILE_BYTES / size);
        if (tile <= blocks) {
            for (long i = 0; i < count; i++) {
                long start = at + offset + i * stride;
                block.moveWhole(mover, data, start, step, stream, streamAt + i * streamStride, block.size, blocks);
            }
            return;
        }
        // Few blocks in many elements: the inner loop is longer if it runs across the elements.
        for (long i = 0; i < count; i += tile) {
            for (long b = 0; b < blocks; b++) {
                long start = at + offset + i * stride + b * step;
                long streamStart = streamAt + i * streamStride + b * block.size;
                block.moveWhole(
                        mover, data, start, stride, stream, streamStart, streamStride, Math.min(tile, count - i));
            }
        }
    }

    @Override
    void visitPart(long at, long position, long bytes, RunVisitor visitor) {
        block.visitRange(at + offset, step, position, bytes, visitor);
    }
}
