package io.gatun.file;

import static io.gatun.file.Scratch.BLOCK_BYTES;

import io.gatun.bindings.linux.DiskFile;
import java.lang.foreign.MemorySegment;

/**
 * Carries out an access with no help from other ranks. It reads across short gaps, but never writes across one: that
 * would undo what someone else writes there meanwhile. Any thread may call.
 */
record Direct(DiskFile file, Scratch scratch) {
    /** Reading this much in vain costs about as much as one more system call. */
    private static final long LONGEST_GAP = 4096;

    /** Holds a lock on all of the access meanwhile. Threads of one rank share their locks, so they take turns. */
    synchronized long runAtomically(FileTransfer access) {
        if (access.bytes() == 0) {
            return 0;
        }
        ViewMap map = access.map();
        long start = map.isAscending() ? map.offsetOf(access.position()) : 0;
        long end = map.isAscending() ? map.offsetOf(access.position() + access.bytes() - 1) + 1 : Long.MAX_VALUE;
        file.lock(start, end - start, access.writing());
        try {
            return run(access);
        } finally {
            file.unlock(start, end - start);
        }
    }

    /** Returns the bytes moved, which are fewer than asked for only at the end of the file. */
    long run(FileTransfer access) {
        boolean inPlace = access.data().isNative() && access.type().isContiguous();
        ViewMap map = access.map();
        if (inPlace && map.isContiguous()) {
            return moveRun(access, map.offsetOf(access.position()), access.data(), access.offset(), access.bytes());
        }
        MemorySegment row = inPlace ? access.data() : scratch.take(BLOCK_BYTES);
        try {
            Vectors places = new Vectors();
            long done = 0;
            while (done < access.bytes()) {
                long length = Math.min(BLOCK_BYTES, access.bytes() - done);
                map.describe(access.position() + done, length, places);
                if (!inPlace && access.writing()) {
                    access.exchange(done, row, length);
                }
                long at = inPlace ? access.offset() + done : 0;
                long moved = isWorthSieving(access, places, length)
                        ? sieve(access, done, length, places, row, at)
                        : moveRuns(access, places, row, at);
                if (!inPlace && !access.writing()) {
                    access.exchange(done, row, moved);
                }
                done += moved;
                if (moved < length) {
                    break;
                }
            }
            return done;
        } finally {
            if (!inPlace) {
                scratch.give(row);
            }
        }
    }

    private long moveRuns(FileTransfer access, Vectors places, MemorySegment row, long at) {
        long done = 0;
        for (int vector = 0; vector < places.size(); vector++) {
            long width = places.width(vector);
            for (long run = 0; run < places.count(vector); run++) {
                long moved = moveRun(access, places.start(vector) + run * places.stride(vector), row, at + done, width);
                done += moved;
                if (moved < width) {
                    return done;
                }
            }
        }
        return done;
    }

    private long moveRun(FileTransfer access, long offset, MemorySegment row, long at, long bytes) {
        if (!access.writing()) {
            return file.read(offset, row, at, bytes);
        }
        file.write(offset, row, at, bytes);
        return bytes;
    }

    private static boolean isWorthSieving(FileTransfer access, Vectors places, long length) {
        long gaps = places.end(places.size() - 1) - places.start(0) - length;
        return !access.writing()
                && access.map().isAscending()
                && gaps > 0
                && gaps / access.map().runsIn(length) < LONGEST_GAP;
    }

    /** Reads whole blocks of the file and picks the data out. */
    private long sieve(FileTransfer access, long skip, long length, Vectors places, MemorySegment row, long at) {
        ViewMap map = access.map();
        long first = access.position() + skip;
        long limit = places.end(places.size() - 1);
        MemorySegment image = scratch.take(BLOCK_BYTES);
        try {
            long next = first;
            for (boolean more = true; more && next < first + length; ) {
                long origin = map.offsetOf(next);
                long wanted = Math.min(BLOCK_BYTES, limit - origin);
                long got = file.read(origin, image, 0, wanted);
                long end = map.positionOf(origin + got, next, first + length);
                map.describe(next, end - next, places);
                places.move(image, origin, row, at + next - first, false);
                next = end;
                more = got == wanted;
            }
            return next - first;
        } finally {
            scratch.give(image);
        }
    }
}
