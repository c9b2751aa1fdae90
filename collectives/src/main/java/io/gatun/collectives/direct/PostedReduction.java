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
 * Operands are always taken from rank 0 upwards, so every rank gets the same bits.
 */
final class PostedReduction {
    private static final long CHUNK_BYTES = 32 * 1024;

    private final Board board;
    private final Schedule schedule;
    private long start;
    private long end;
    private boolean posted;
    private int next;

    PostedReduction(Board board, Schedule schedule) {
        this.board = board;
        this.schedule = schedule;
    }

    void begin(Call call) {
        beginChunk(call, 0);
    }

    private void beginChunk(Call call, long position) {
        start = position;
        end = call.bytes();
        // The ranks of a reduce-scatter would take turns at short chunks, where they can work at the same time.
        long chunk = call.kind().scatters() ? Board.MOST_BYTES : CHUNK_BYTES;
        if (end - start > chunk) {
            end = Math.min(end, start + Math.max(1, chunk / call.unit()) * call.unit());
        }
        posted = false;
        next = 0;
        if (call.kind() == Collective.ALL_REDUCE) {
            board.beginMutual(call.bytes());
        } else if (call.kind() == Collective.REDUCE_SCATTER && call.isUniform()) {
            board.beginMutual(call.send().bytesOf(0));
        } else {
            board.begin();
        }
    }

    boolean advance(Call call) {
        while (post(call) && fold(call)) {
            board.finish();
            if (end == call.bytes()) {
                return true;
            }
            beginChunk(call, end);
        }
        return false;
    }

    private boolean post(Call call) {
        Collective kind = call.kind();
        boolean scans = kind == Collective.SCAN || kind == Collective.EXCLUSIVE_SCAN;
        if (posted || board.rank == (scans ? board.size - 1 : kind.hasRoot() ? call.root() : -1)) {
            return true;
        }
        long first = firstPosted(call, board.rank);
        long last = kind.scatters() && board.rank == board.size - 1
                ? Math.min(end, call.send().positionOf(board.rank))
                : end;
        long bytes = Math.max(0, last - first);
        long payload = board.reserve(bytes);
        if (payload == Board.NO_ROOM) {
            return false;
        }
        Datatype.BYTE.pack(call.send().data(), call.send().offset(), first, board.memory, payload, bytes);
        board.post(0, call.bytes());
        posted = true;
        return true;
    }

    /** In a reduce-scatter the first and the last rank leave out their own block, which nobody else needs. */
    private long firstPosted(Call call, int rank) {
        return rank == 0 && call.kind().scatters() ? Math.max(start, call.send().positionOf(1)) : start;
    }

    private boolean fold(Call call) {
        Buffer result = call.receive();
        if (result.isAbsent()) {
            return true;
        }
        Collective kind = call.kind();
        int operands =
                kind == Collective.SCAN ? board.rank + 1 : kind == Collective.EXCLUSIVE_SCAN ? board.rank : board.size;
        for (; next < operands; next++) {
            if (next != board.rank && !board.hasPosted(call, next, call.bytes())) {
                return false;
            }
        }
        long origin = kind.scatters() ? call.send().positionOf(board.rank) : 0;
        long first = Math.max(start, origin);
        long bytes = Math.min(end, origin + result.bytes()) - first;
        if (bytes <= 0) {
            return true;
        }
        MemorySegment out = result.data();
        long outOffset = result.offset() + first - origin;
        if (operands == 1) {
            Datatype.BYTE.unpack(out, outOffset, 0, data(call, 0), offset(call, 0, first), bytes);
        } else if (operands == 2) {
            schedule.reducer(call)
                    .apply(
                            data(call, 0),
                            offset(call, 0, first),
                            data(call, 1),
                            offset(call, 1, first),
                            out,
                            outOffset,
                            bytes);
        } else {
            foldMany(call, operands, first, bytes, outOffset);
        }
        return true;
    }

    private void foldMany(Call call, int operands, long first, long bytes, long outOffset) {
        Reducer reducer = schedule.reducer(call);
        for (long done = 0; done < bytes; done += reducer.chunkBytes()) {
            long piece = Math.min(reducer.chunkBytes(), bytes - done);
            reducer.load(data(call, 0), offset(call, 0, first + done), piece);
            for (int rank = 1; rank < operands; rank++) {
                reducer.combine(data(call, rank), offset(call, rank, first + done), piece);
            }
            reducer.store(call.receive().data(), outOffset + done, piece);
        }
    }

    private MemorySegment data(Call call, int rank) {
        return rank == board.rank ? call.send().data() : board.memory;
    }

    private long offset(Call call, int rank, long position) {
        return position + (rank == board.rank ? call.send().offset() : board.payloadOf(rank) - firstPosted(call, rank));
    }
}
