package io.gatun.file;

import io.gatun.Communicator;
import java.lang.foreign.MemorySegment;

/** From where to where in the file each rank's part of a collective call reaches. All ranks have the same. */
final class Spans {
    private static final int START = 0;
    private static final int END = 1;
    private static final int BYTES = 2;
    private static final int RUNS = 3;
    private static final int WORDS = 4;

    /** The runs of a rank whose view does not ascend. */
    private static final long UNORDERED = -1;

    /** Longer runs are written faster as they are than copied to an aggregator. */
    private static final long LONGEST_GATHERED_RUN = 32 * 1024;

    /** An exchange costs about as much as this many system calls. */
    private static final long LEAST_RUNS_SAVED = 8;

    private final long[] words;
    private long start = Long.MAX_VALUE;
    private long end;

    Spans(Communicator ranks, FileTransfer own) {
        ViewMap map = own.map();
        long[] mine = new long[WORDS];
        if (own.bytes() > 0) {
            mine[START] = map.offsetOf(own.position());
            mine[END] = map.offsetOf(own.position() + own.bytes() - 1) + 1;
            mine[BYTES] = own.bytes();
            mine[RUNS] = map.isAscending() ? map.runsIn(own.bytes()) : UNORDERED;
        }
        words = new long[WORDS * ranks.size()];
        ranks.allGather(MemorySegment.ofArray(mine), MemorySegment.ofArray(words));
        for (int at = 0; at < words.length; at += WORDS) {
            if (words[at + BYTES] > 0) {
                start = Math.min(start, words[at + START]);
                end = Math.max(end, words[at + END]);
            }
        }
    }

    long start() {
        return start;
    }

    long end() {
        return end;
    }

    boolean meets(int rank, long origin, long bytes) {
        return words[rank * WORDS + START] < origin + bytes && origin < words[rank * WORDS + END];
    }

    /** Whether the spans overlap, and their runs are short and many for the windows that they reach over. */
    boolean areWorthAggregating(long window) {
        long bytes = 0;
        long runs = 0;
        long meetings = 0;
        double lengths = 0;
        for (int at = 0; at < words.length; at += WORDS) {
            if (words[at + RUNS] == UNORDERED) {
                return false;
            }
            long length = words[at + END] - words[at + START];
            bytes += words[at + BYTES];
            runs += words[at + RUNS];
            meetings += Math.ceilDiv(length, window);
            lengths += (double) length;
        }
        return runs > 0
                && lengths > (double) (end - start)
                && bytes / runs <= LONGEST_GATHERED_RUN
                && runs / LEAST_RUNS_SAVED >= Math.max(meetings, (end - start) / window);
    }
}
