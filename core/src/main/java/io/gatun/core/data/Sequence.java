package io.gatun.core.data;

import io.gatun.core.data.Datatype.RunVisitor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Different layouts, one after the other in the stream.
 *
 * <p>Sequences may nest to any depth. A deep one enters its {@link #trunk} in a loop. Every other step inwards at least
 * halves the size, as that of a {@link Strided} does, so the stack stays low.
 */
final class Sequence extends Layout {
    private static final int SHORTEST_TILE = 8;
    private static final int MOST_RECURSIVE_DEPTH = 16;
    private static final int NO_TRUNK = -1;

    /** A list of words is a copy that buys speed, and no longer one is worth its memory. */
    private static final int MOST_WORDS = 1 << 23;

    /** A stretch of a sequence's stream. */
    private record Part(Sequence of, long at, long position, long end) {}

    /** One for every block, or one for them all. */
    private final Layout[] blocks;

    private final long[] offsets;

    /** Where each block starts in the stream, and last the size. Null if the blocks are all the same. */
    private final long @Nullable [] starts;

    /** If the blocks are short plain runs of whole longs or ints: where each of these words lies in memory. */
    private final long @Nullable [] words;

    /** The block that is itself a deep sequence, and has more than half of the bytes. */
    private final int trunk;

    private Sequence(Sequence other, long delta) {
        super(other.offset + delta, other.size, other.cuts, other.depth);
        blocks = other.blocks;
        offsets = other.offsets;
        starts = other.starts;
        words = other.words;
        trunk = other.trunk;
    }

    /** Takes two blocks or more, none of them empty, and runs only at offset 0. */
    Sequence(Layout[] blocks, long[] offsets) {
        long[] starts = blocks.length == 1 ? null : new long[blocks.length + 1];
        long size = 0;
        long cuts = 0;
        int depth = 0;
        for (int i = 0; i < offsets.length; i++) {
            Layout block = blocks[starts == null ? 0 : i];
            size = Math.addExact(size, block.size);
            cuts |= offsets[i] | block.cuts;
            depth = Math.max(depth, block.depth);
            if (starts != null) {
                starts[i + 1] = size;
            }
        }
        super(0, size, cuts, depth + 1);
        this.blocks = blocks;
        this.offsets = offsets;
        this.starts = starts;
        words = listWords();
        trunk = findTrunk();
    }

    private long @Nullable [] listWords() {
        long sizes = Long.BYTES;
        for (Layout block : blocks) {
            sizes |= block instanceof Run run && run.isPlain() ? block.size : 1;
        }
        long width = Long.lowestOneBit(sizes);
        if (width < Integer.BYTES || size > (long) offsets.length * SHORT_RUN_BYTES) {
            return null;
        }
        if (size / width == offsets.length) {
            return offsets;
        }
        if (size / width > MOST_WORDS) {
            return null;
        }
        long[] list = new long[(int) (size / width)];
        int next = 0;
        for (int i = 0; i < offsets.length; i++) {
            for (long inside = 0; inside < block(i).size; inside += width) {
                list[next++] = offsets[i] + inside;
            }
        }
        return list;
    }

    private int findTrunk() {
        for (int i = 0; depth > MOST_RECURSIVE_DEPTH && i < blocks.length; i++) {
            if (blocks[i] instanceof Sequence && blocks[i].size > size / 2) {
                return i;
            }
        }
        return NO_TRUNK;
    }

    @Override
    Layout shifted(long delta) {
        return new Sequence(this, delta);
    }

    private Layout block(int index) {
        return blocks[starts == null ? 0 : index];
    }

    private long start(int block) {
        return starts == null ? block * blocks[0].size : starts[block];
    }

    private int blockAt(long position) {
        if (starts == null) {
            return (int) (position / blocks[0].size);
        }
        int found = Arrays.binarySearch(starts, position);
        return found >= 0 ? found : -found - 2;
    }

    private boolean reachesTrunk(long position, long end) {
        return trunk != NO_TRUNK && position < start(trunk + 1) && end > start(trunk);
    }

    @Override
    void movePart(
            Mover mover, MemorySegment data, long at, long position, MemorySegment stream, long streamAt, long bytes) {
        Sequence level = this;
        long origin = at + offset;
        long streamOrigin = streamAt - position;
        long from = position;
        long end = position + bytes;
        while (level.reachesTrunk(from, end)) {
            long start = level.start(level.trunk);
            long after = level.start(level.trunk + 1);
            level.moveStretch(mover, data, origin, stream, streamOrigin, from, start);
            level.moveStretch(mover, data, origin, stream, streamOrigin, after, end);
            origin += level.offsets[level.trunk];
            level = (Sequence) level.blocks[level.trunk];
            origin += level.offset;
            streamOrigin += start;
            from = Math.max(from, start) - start;
            end = Math.min(end, after) - start;
        }
        level.moveStretch(mover, data, origin, stream, streamOrigin, from, end);
    }

    private void moveStretch(
            Mover mover,
            MemorySegment data,
            long origin,
            MemorySegment stream,
            long streamOrigin,
            long from,
            long end) {
        if (from >= end) {
            return;
        }
        int first = blockAt(from);
        int last = blockAt(end);
        if (from > start(first)) {
            long piece = Math.min(end, start(first + 1)) - from;
            long at = origin + offsets[first];
            block(first).movePart(mover, data, at, from - start(first), stream, streamOrigin + from, piece);
            first++;
        }
        moveBlocks(mover, data, origin, stream, streamOrigin, first, last);
        if (last >= first && end > start(last)) {
            long at = origin + offsets[last];
            block(last).movePart(mover, data, at, 0, stream, streamOrigin + start(last), end - start(last));
        }
    }

    private void moveBlocks(
            Mover mover, MemorySegment data, long origin, MemorySegment stream, long streamOrigin, int from, int to) {
        if (words == null) {
            for (int i = from; i < to; i++) {
                Layout block = block(i);
                block.movePart(mover, data, origin + offsets[i], 0, stream, streamOrigin + start(i), block.size);
            }
        } else if (size == (long) Long.BYTES * words.length) {
            int first = (int) (start(from) / Long.BYTES);
            mover.listedLongs(data, origin, words, stream, streamOrigin, first, (int) (start(to) / Long.BYTES));
        } else {
            int first = (int) (start(from) / Integer.BYTES);
            mover.listedInts(data, origin, words, stream, streamOrigin, first, (int) (start(to) / Integer.BYTES));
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
        if (trunk != NO_TRUNK) {
            for (long i = 0; i < count; i++) {
                movePart(mover, data, at + i * stride, 0, stream, streamAt + i * streamStride, size);
            }
        } else if (tile < SHORTEST_TILE) {
            for (long i = 0; i < count; i++) {
                moveBlocks(
                        mover, data, at + offset + i * stride, stream, streamAt + i * streamStride, 0, offsets.length);
            }
        } else {
            for (long i = 0; i < count; i += tile) {
                long origin = at + offset + i * stride;
                long elements = Math.min(tile, count - i);
                for (int b = 0; b < offsets.length; b++) {
                    long streamStart = streamAt + i * streamStride + start(b);
                    block(b).moveWhole(
                                    mover,
                                    data,
                                    origin + offsets[b],
                                    stride,
                                    stream,
                                    streamStart,
                                    streamStride,
                                    elements);
                }
            }
        }
    }

    @Override
    void visitPart(long at, long position, long bytes, RunVisitor visitor) {
        if (trunk == NO_TRUNK) {
            visitStretch(at, position, position + bytes, visitor);
            return;
        }
        ArrayDeque<Part> later = new ArrayDeque<>();
        Part part = new Part(this, at, position, position + bytes);
        while (part.of.reachesTrunk(part.position, part.end)) {
            Sequence level = part.of;
            long start = level.start(level.trunk);
            long after = level.start(level.trunk + 1);
            level.visitStretch(part.at, part.position, start, visitor);
            later.push(new Part(level, part.at, after, part.end));
            part = new Part(
                    (Sequence) level.blocks[level.trunk],
                    part.at + level.offset + level.offsets[level.trunk],
                    Math.max(part.position, start) - start,
                    Math.min(part.end, after) - start);
        }
        later.push(part);
        for (Part next : later) {
            next.of.visitStretch(next.at, next.position, next.end, visitor);
        }
    }

    private void visitStretch(long at, long position, long end, RunVisitor visitor) {
        for (int i = blockAt(position); position < end && start(i) < end; i++) {
            long from = Math.max(position, start(i));
            block(i).visitPart(at + offset + offsets[i], from - start(i), Math.min(end, start(i + 1)) - from, visitor);
        }
    }
}
