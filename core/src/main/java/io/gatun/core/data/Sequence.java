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

    /** If the blocks are short plain runs of whole longs or ints: where each of these words lies in memory. */
    private final long @Nullable [] words;

    private Sequence(long offset, Layout[] blocks, long[] starts, long @Nullable [] words) {
        super(offset, starts[blocks.length]);
        this.blocks = blocks;
        this.starts = starts;
        this.words = words;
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
        for (int i = 0; i < blocks.length; i++) {
            starts[i + 1] = Math.addExact(starts[i], blocks[i].size);
        }
        return new Sequence(0, blocks, starts, listWords(blocks, starts));
    }

    private static long @Nullable [] listWords(Layout[] blocks, long[] starts) {
        long size = starts[blocks.length];
        long sizes = Long.BYTES;
        for (Layout block : blocks) {
            sizes |= block instanceof Run run && run.isPlain() ? block.size : 1;
        }
        long width = Long.lowestOneBit(sizes);
        if (width < Integer.BYTES || size > (long) blocks.length * SHORT_RUN_BYTES) {
            return null;
        }
        long[] words = new long[Math.toIntExact(size / width)];
        int next = 0;
        for (Layout block : blocks) {
            for (long inside = 0; inside < block.size; inside += width) {
                words[next++] = block.offset + inside;
            }
        }
        return words;
    }

    @Override
    Layout shifted(long delta) {
        return new Sequence(offset + delta, blocks, starts, words);
    }

    private int blockAt(long position) {
        int found = Arrays.binarySearch(starts, position);
        return found >= 0 ? found : -found - 2;
    }

    @Override
    void movePart(
            Mover mover, MemorySegment data, long at, long position, MemorySegment stream, long streamAt, long bytes) {
        long origin = at + offset;
        long streamOrigin = streamAt - position;
        long end = position + bytes;
        int first = blockAt(position);
        int last = blockAt(end);
        if (position > starts[first]) {
            long piece = Math.min(end, starts[first + 1]) - position;
            blocks[first].movePart(mover, data, origin, position - starts[first], stream, streamAt, piece);
            first++;
        }
        moveBlocks(mover, data, origin, stream, streamOrigin, first, last);
        if (last >= first && end > starts[last]) {
            blocks[last].movePart(mover, data, origin, 0, stream, streamOrigin + starts[last], end - starts[last]);
        }
    }

    private void moveBlocks(
            Mover mover, MemorySegment data, long origin, MemorySegment stream, long streamOrigin, int from, int to) {
        if (words == null) {
            for (int i = from; i < to; i++) {
                blocks[i].movePart(mover, data, origin, 0, stream, streamOrigin + starts[i], blocks[i].size);
            }
        } else if (size == (long) Long.BYTES * words.length) {
            mover.listedLongs(data, origin, words, stream, streamOrigin, (int) (starts[from] / Long.BYTES), (int)
                    (starts[to] / Long.BYTES));
        } else {
            mover.listedInts(data, origin, words, stream, streamOrigin, (int) (starts[from] / Integer.BYTES), (int)
                    (starts[to] / Integer.BYTES));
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
        long tile = Math.min(count, TILE_BYTES / size);
        if (tile < SHORTEST_TILE) {
            for (long i = 0; i < count; i++) {
                moveBlocks(
                        mover, data, at + offset + i * stride, stream, streamAt + i * streamStride, 0, blocks.length);
            }
            return;
        }
        for (long i = 0; i < count; i += tile) {
            long origin = at + offset + i * stride;
            long elements = Math.min(tile, count - i);
            for (int b = 0; b < blocks.length; b++) {
                long streamStart = streamAt + i * streamStride + starts[b];
                blocks[b].moveWhole(mover, data, origin, stride, stream, streamStart, streamStride, elements);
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
