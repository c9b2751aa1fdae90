package io.gatun.collectives.direct;

import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Reducer;
import java.lang.foreign.MemorySegment;

/**
 * Every reduction, for any memory: ranks post their input, a chunk in each step, and each folds what its own result needs.
 * Operands are always taken from rank 0 upwards, so every rank gets the same bits. A plan of one chunk serves any call
 * that differs only in where its buffers lie.
 */
final class PostedReduction {
    private static final long CHUNK_BYTES = 32 * 1024;

    private final Board board;
    private final Schedule schedule;

    /** Where each rank's operand lies in its memory. */
    private final long[] places;

    // The chunk, as positions in the input.
    private long start;
    private long end;

    private boolean chained;
    private boolean posts;
    private long firstPosted;
    private long postedBytes;
    private int operands;
    private long firstFolded;
    private long foldedBytes;
    private long resultPosition;

    /** In a reduce-scatter the first and the last rank leave out their own block, which nobody else needs. */
    private long firstPostedByRankZero;

    private boolean posted;
    private int next;

    PostedReduction(Board board, Schedule schedule) {
        this.board = board;
        this.schedule = schedule;
        places = new long[board.size];
    }

    private static boolean scans(Call call) {
        return call.kind() == Collective.SCAN || call.kind() == Collective.EXCLUSIVE_SCAN;
    }

    /** Ranks that take turns on a CPU gain nothing by folding at once, so in a scan each passes its result to the next. */
    static boolean isChained(Board board, Call call) {
        return board.isCrowded() && scans(call);
    }

    /** Returns whether one step is enough. */
    boolean plan(Call call) {
        Collective kind = call.kind();
        boolean scans = scans(call);
        chained = isChained(board, call);
        posts = board.rank != (scans ? board.size - 1 : kind.hasRoot() ? call.root() : -1);
        operands = call.receive().isAbsent() ? 0 : !scans ? board.size : board.rank + (kind == Collective.SCAN ? 1 : 0);
        planChunk(call, 0);
        return end == call.bytes();
    }

    private void planChunk(Call call, long position) {
        boolean scatters = call.kind().scatters();
        Buffer input = call.send();
        start = position;
        end = call.bytes();
        // The ranks of a reduce-scatter would take turns at short chunks, where they can work at the same time.
        long chunk = scatters ? Board.MOST_BYTES : CHUNK_BYTES;
        if (end - start > chunk) {
            end = Math.min(end, start + Math.max(1, chunk / call.unit()) * call.unit());
        }
        firstPostedByRankZero = scatters ? Math.max(start, input.positionOf(1)) : start;
        firstPosted = board.rank == 0 ? firstPostedByRankZero : start;
        long last = scatters && board.rank == board.size - 1 ? Math.min(end, input.positionOf(board.rank)) : end;
        postedBytes = Math.max(0, last - firstPosted);
        long origin = scatters ? input.positionOf(board.rank) : 0;
        firstFolded = Math.max(start, origin);
        foldedBytes = Math.min(end, origin + call.receive().bytes()) - firstFolded;
        resultPosition = firstFolded - origin;
    }

    void begin() {
        board.begin();
        posted = !posts;
        next = 0;
    }

    boolean advance(Call call) {
        while (chained ? passOn(call) : (posted || post(call)) && collectAndFold(call)) {
            board.finishPosts(call.bytes());
            if (end == call.bytes()) {
                return true;
            }
            planChunk(call, end);
            begin();
        }
        return false;
    }

    private boolean passOn(Call call) {
        long below = board.rank == 0 ? 0 : board.find(call, board.rank - 1, call.bytes());
        long payload = below == Board.NOT_YET ? Board.NO_ROOM : board.reserve(postedBytes);
        if (payload == Board.NO_ROOM) {
            return false;
        }
        MemorySegment input = call.send().data();
        long inputOffset = call.send().offset() + start;
        if (board.rank == 0) {
            Datatype.BYTE.pack(input, inputOffset, 0, board.memory, payload, postedBytes);
        } else {
            schedule.reducer(call).apply(board.memory, below, input, inputOffset, board.memory, payload, postedBytes);
        }
        board.post(0, call.bytes());
        if (foldedBytes > 0) {
            long result = call.kind() == Collective.SCAN ? payload : below;
            Datatype.BYTE.unpack(
                    call.receive().data(), call.receive().offset(), start, board.memory, result, foldedBytes);
        }
        return true;
    }

    private boolean post(Call call) {
        long payload = board.reserve(postedBytes);
        if (payload == Board.NO_ROOM) {
            return false;
        }
        if (postedBytes > 0) {
            Datatype.BYTE.pack(
                    call.send().data(), call.send().offset(), firstPosted, board.memory, payload, postedBytes);
        }
        board.post(0, call.bytes());
        posted = true;
        return true;
    }

    private boolean collectAndFold(Call call) {
        for (; next < operands; next++) {
            if (next == board.rank) {
                places[next] = call.send().offset() + firstFolded;
                continue;
            }
            long payload = board.find(call, next, call.bytes());
            if (payload == Board.NOT_YET) {
                return false;
            }
            places[next] = payload + firstFolded - (next == 0 ? firstPostedByRankZero : start);
        }
        if (foldedBytes > 0) {
            fold(call);
        }
        return true;
    }

    private void fold(Call call) {
        MemorySegment out = call.receive().data();
        long outOffset = call.receive().offset() + resultPosition;
        if (operands == 1) {
            Datatype.BYTE.unpack(out, outOffset, 0, memoryOf(call, 0), places[0], foldedBytes);
        } else if (operands == 2) {
            schedule.reducer(call)
                    .apply(memoryOf(call, 0), places[0], memoryOf(call, 1), places[1], out, outOffset, foldedBytes);
        } else {
            foldMany(call, out, outOffset);
        }
    }

    private void foldMany(Call call, MemorySegment out, long outOffset) {
        Reducer reducer = schedule.reducer(call);
        for (long done = 0; done < foldedBytes; done += reducer.chunkBytes()) {
            long piece = Math.min(reducer.chunkBytes(), foldedBytes - done);
            reducer.load(memoryOf(call, 0), places[0] + done, piece);
            for (int rank = 1; rank < operands; rank++) {
                reducer.combine(memoryOf(call, rank), places[rank] + done, piece);
            }
            reducer.store(out, outOffset + done, piece);
        }
    }

    private MemorySegment memoryOf(Call call, int rank) {
        return rank == board.rank ? call.send().data() : board.memory;
    }
}
