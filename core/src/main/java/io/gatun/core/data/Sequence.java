package io.gatun.core.data;

import io.gatun.core.data.Datatype.RunVisitor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Different layouts, one after the other in the stream. */
final class Sequence extends Layout {
    private static final int SHORTEST_TILE = 8;

    private final Layout[] blocks;

    /** Where each block starts in the stream, and last the size. */
    private final long[] starts;

    /** Where each block lies in memory, if all are plain runs: the loop over those follows no references. */
    private final long @Nullable [] runOffsets;

    private Sequence(long offset, Layout[] blocks, long[] starts, long @Nullable [] runOffsets) {
        super(offset, starts[blocks.length]);
        this.blocks = blocks;
        this.starts = starts;
        this.runOffsets = runOffsets;
    }

    /** Drops empty blocks and joins runs that touch. */
    static Layout of(Layout[] given) {
        List<Layout> kept = new ArrayList<>();
        for (Layout block : given) {
            if (block.size == 0) {
                continue;
            }
            if (!kept.isEmpty()
                    && kept.getLast() instanceof Run last
                    && block instanceof Run next
                    && last.isContinuedBy(next)) {
                kept.set(kept.size() - 1, last.withSize(Math.addExact(last.size, next.size)));
            } else {
                kept.add(block);
            }
        }
        if (kept.size() < 2) {
            return kept.isEmpty() ? Run.plain(0) : kept.getFirst();
        }
        Layout[] blocks = kept.toArray(new Layout[0]);
        long[] starts = new long[blocks.length + 1];
        long[] offsets = new long[blocks.length];
        boolean plain = true;
        for (int i = 0; i < blocks.length; i++) {
            starts[i + 1] = Math.addExact(starts[i], blocks[i].size);
            offsets[i] = blocks[i].offset;
            plain &= blocks[i] instanceof Run run && run.isPlain();
        }
        return new Sequence(0, blocks, starts, plain ? offsets : null);
    }

    @Override
    Layout shifted(long delta) {
        return new Sequence(offset + delta, blocks, starts, runOffsets);
    }

    private int blockAt(long position) {
        int found = Arrays.binarySearch(starts, position);
        return found >= 0 ? found : -found - 2;
    }

    @Override
    void movePart(
            boolean pack, MemorySegment data, long at, long position, MemorySegment stream, long streamAt, long bytes) {
        long origin = at + offset;
        long streamOrigin = streamAt - position;
        long end = position + bytes;
        int first = blockAt(position);
        int last = blockAt(end);
        if (position > starts[first]) {
            long piece = Math.min(end, starts[first + 1]) - position;
            blocks[first].movePart(pack, data, origin, position - starts[first], stream, streamAt, piece);
            first++;
        }
        moveBlocks(pack, data, origin, stream, streamOrigin, first, last);
        if (last >= first && end > starts[last]) {
            blocks[last].movePart(pack, data, origin, 0, stream, streamOrigin + starts[last], end - starts[last]);
        }
    }

    private void moveBlocks(
            boolean pack, MemorySegment data, long origin, MemorySegment stream, long streamOrigin, int from, int to) {
        if (runOffsets == null) {
            for (int i = from; i < to; i++) {
                blocks[i].movePart(pack, data, origin, 0, stream, streamOrigin + starts[i], blocks[i].size);
            }
        } else if (pack) {
            Copies.listed(data, origin, runOffsets, stream, streamOrigin, starts, starts, from, to);
        } else {
            Copies.listed(stream, streamOrigin, starts, data, origin, runOffsets, starts, from, to);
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
        long tile = Math.min(count, TILE_BYTES / size);
        if (tile < SHORTEST_TILE) {
            for (long i = 0; i < count; i++) {
                moveBlocks(pack, data, at + offset + i * stride, stream, streamAt + i * streamStride, 0, blocks.length);
            }
            return;
        }
        for (long i = 0; i < count; i += tile) {
            long origin = at + offset + i * stride;
            long elements = Math.min(tile, count - i);
            for (int b = 0; b < blocks.length; b++) {
                long streamStart = streamAt + i * streamStride + starts[b];
                blocks[b].moveWhole(pack, data, origin, stride, stream, streamStart, streamStride, elements);
            }
        }
    }

    @Override
    void visitPart(long at, long position, long bytes, RunVisitor visitor) {
        long end = position + bytes;
        for (int i = blockAt(position); starts[i] < end; i++) {
            long from = Math.max(position, starts[i]);
            blocks[i].visitPart(at + offset, from - starts[i], Math.min(end, starts[i + 1]) - from, visitor);
        }
    }
}
