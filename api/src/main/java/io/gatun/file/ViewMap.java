package io.gatun.file;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Datatype;
import java.util.Arrays;

/**
 * Translates between a view's stream, which is its visible bytes in a row, and the file. A position is in the stream and
 * an offset in the file. Immutable.
 */
final class ViewMap {
    final View view;

    /** One copy of the pattern. */
    private final Vectors tile = new Vectors();

    /** Where each vector starts in a tile's stream. */
    private final long[] positions;

    private final long size;
    private final long extent;
    private final long runs;
    private final boolean ascending;

    ViewMap(View view) {
        this.view = view;
        Datatype pattern = view.pattern();
        size = pattern.size();
        extent = pattern.extent();
        pattern.forEachRun(view.displacement(), 0, size, tile::add);
        positions = new long[tile.size()];
        boolean ordered = true;
        long count = 0;
        for (int vector = 0; vector < tile.size(); vector++) {
            positions[vector] = vector == 0 ? 0 : positions[vector - 1] + tile.bytes(vector - 1);
            ordered &= vector == 0 || tile.start(vector) >= tile.end(vector - 1);
            count += tile.count(vector);
        }
        runs = count;
        ascending = ordered && (size == 0 || tile.end(tile.size() - 1) - tile.start(0) <= extent);
    }

    /** Whether each byte lies past the one before. If not, some are seen twice or out of order. */
    boolean isAscending() {
        return ascending;
    }

    /** Whether the stream is the file from some offset on. */
    boolean isContiguous() {
        return runs == 1 && size == extent;
    }

    /** About how many system calls it takes to move so many bytes one run at a time. */
    long runsIn(long bytes) {
        return bytes == 0 || isContiguous() ? Long.signum(bytes) : Math.ceilDiv(bytes, size / runs);
    }

    /** The position of unit number {@code units}. Throws unless the file can have {@code bytes} from there on. */
    long positionOfUnit(long units, long bytes) {
        if (units < 0) {
            throw new GatunException(Kind.ARGUMENT, "the offset " + units + " is negative");
        }
        if (size == 0 && bytes > 0) {
            throw new GatunException(Kind.TYPE, "the view is empty, so it has no room for " + bytes + " bytes");
        }
        try {
            long position = Math.multiplyExact(units, view.unit().size());
            long tiles = size == 0 ? 0 : Math.addExact(position, bytes) / size + 1;
            long _ = Math.addExact(view.displacement(), view.pattern().spanEnd(tiles));
            return position;
        } catch (ArithmeticException e) {
            throw new GatunException(Kind.ARGUMENT, "the offset " + units + " is beyond any file", e);
        }
    }

    long offsetOf(long position) {
        if (size == 0) {
            return view.displacement();
        }
        int vector = vectorAt(position % size);
        long inside = position % size - positions[vector];
        long width = tile.width(vector);
        return position / size * extent + tile.start(vector) + inside / width * tile.stride(vector) + inside % width;
    }

    private int vectorAt(long positionInTile) {
        int found = Arrays.binarySearch(positions, positionInTile);
        return found >= 0 ? found : -found - 2;
    }

    /** The first position from {@code from} to {@code to} that lies at or past an offset, in an ascending view. */
    long positionOf(long offset, long from, long to) {
        long low = from;
        long high = to;
        while (low < high) {
            long middle = (low + high) >>> 1;
            if (offsetOf(middle) < offset) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** How many units start before the end of a file of this length. */
    long unitsBefore(long fileBytes) {
        long tiles = size == 0 ? 0 : Math.max(0, fileBytes - view.displacement()) / extent + 1;
        return Math.ceilDiv(positionOf(fileBytes, 0, tiles * size), view.unit().size());
    }

    /** Replaces a list with the places of a stretch of the stream. */
    void describe(long position, long bytes, Vectors places) {
        places.clear();
        if (bytes == 0) {
            return;
        }
        if (runs == 1 || (tile.size() == 1 && runs * tile.stride(0) == extent)) {
            addPart(places, tile.start(0), tile.width(0), extent / runs, position, bytes);
            return;
        }
        long origin = position / size * extent;
        int vector = vectorAt(position % size);
        long skip = position % size - positions[vector];
        for (long left = bytes; left > 0; skip = 0) {
            long part = Math.min(left, tile.bytes(vector) - skip);
            addPart(places, origin + tile.start(vector), tile.width(vector), tile.stride(vector), skip, part);
            left -= part;
            if (++vector == tile.size()) {
                vector = 0;
                origin += extent;
            }
        }
    }

    /** Adds {@code bytes} of an endless vector, from byte {@code skip} of its data on. */
    private static void addPart(Vectors places, long start, long width, long stride, long skip, long bytes) {
        long run = start + skip / width * stride;
        long head = skip % width == 0 ? 0 : Math.min(bytes, width - skip % width);
        places.add(run + skip % width, head);
        run += head == 0 ? 0 : stride;
        long whole = (bytes - head) / width;
        places.add(run, width, stride, whole);
        places.add(run + whole * stride, (bytes - head) % width);
    }
}
