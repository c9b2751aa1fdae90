package io.gatun.core.memory;

import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.agrona.BitUtil;

/** The free ranges of one chunk: best fit, with neighbours joined. Not thread-safe. */
final class FreeList {
    static final long NO_ROOM = -1;

    private record Range(long start, long bytes) implements Comparable<Range> {
        @Override
        public int compareTo(Range other) {
            return bytes != other.bytes ? Long.compare(bytes, other.bytes) : Long.compare(start, other.start);
        }
    }

    private final TreeMap<Long, Range> byStart = new TreeMap<>();
    private final TreeSet<Range> bySize = new TreeSet<>();
    private long taken;

    FreeList(long start, long bytes) {
        add(start, bytes);
    }

    boolean isUnused() {
        return taken == 0;
    }

    /** Returns the start of the range, or {@link #NO_ROOM}. */
    long take(long bytes, long alignment) {
        Range range = bySize.ceiling(new Range(0, bytes));
        if (range != null && BitUtil.align(range.start, alignment) + bytes > range.start + range.bytes) {
            range = bySize.ceiling(new Range(0, bytes + alignment - 1));
        }
        if (range == null) {
            return NO_ROOM;
        }
        long start = BitUtil.align(range.start, alignment);
        remove(range);
        add(range.start, start - range.start);
        add(start + bytes, range.start + range.bytes - start - bytes);
        taken += bytes;
        return start;
    }

    void give(long start, long bytes) {
        taken -= bytes;
        long first = start;
        long end = start + bytes;
        Map.Entry<Long, Range> before = byStart.lowerEntry(start);
        if (before != null && before.getKey() + before.getValue().bytes == start) {
            first = before.getKey();
            remove(before.getValue());
        }
        Range after = byStart.get(end);
        if (after != null) {
            end += after.bytes;
            remove(after);
        }
        add(first, end - first);
    }

    private void add(long start, long bytes) {
        if (bytes > 0) {
            Range range = new Range(start, bytes);
            byStart.put(start, range);
            bySize.add(range);
        }
    }

    private void remove(Range range) {
        byStart.remove(range.start);
        bySize.remove(range);
    }
}
