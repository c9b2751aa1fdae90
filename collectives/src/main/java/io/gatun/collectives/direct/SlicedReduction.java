package io.gatun.collectives.direct;

import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.core.NodeRegion;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Reducer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Every large reduction: ranks lend each other their buffers, and each folds one slice straight from all inputs into all
 * results. If some rank cannot lend, all go on with a {@link PostedReduction}, which gives the same bits.
 */
final class SlicedReduction {
    private static final long LEAST_BYTES = 8 * 1024;

    /** Two ranks save little work, and each line of an input that the other has read is slow to write again. */
    private static final long LEAST_BYTES_FOR_TWO = 256 * 1024;

    /** Slices start on cache lines where elements allow, so that two ranks do not write to one. */
    private static final int LINE_BYTES = 64;

    private static final int PAGE_BYTES = 4096;

    // Modes of a post, which holds the handles of input and result.
    private static final int LENT = 0;
    private static final int REFUSED = 1;

    private enum Phase {
        LEND,
        OFFER,
        COLLECT,
        DRAIN,
        POSTED
    }

    private final Board board;
    private final Schedule schedule;
    private final PostedReduction posted;
    private final MemorySegment[] inputs;
    private final MemorySegment[] results;
    private final long[] inputOffsets;
    private final long[] resultOffsets;
    private Phase phase = Phase.LEND;
    private Buffer result;

    /** Library memory that stands in for what cannot be lent, or absent. */
    private Buffer copy;

    private long inputHandle;
    private long resultHandle;
    private MemorySegment outgoing = MemorySegment.NULL;
    private int next;
    private boolean allLent;

    SlicedReduction(Board board, Schedule schedule) {
        this.board = board;
        this.schedule = schedule;
        posted = new PostedReduction(board, schedule);
        inputs = new MemorySegment[board.size];
        results = new MemorySegment[board.size];
        inputOffsets = new long[board.size];
        resultOffsets = new long[board.size];
        result = copy = schedule.absent();
    }

    static boolean isWorthwhile(Board board, Call call) {
        return call.bytes() >= (board.size == 2 ? LEAST_BYTES_FOR_TWO : LEAST_BYTES)
                && !PostedReduction.isChained(board, call);
    }

    void begin() {
        board.begin();
        phase = Phase.LEND;
        next = 0;
        allLent = true;
    }

    boolean advance(Call call) {
        if (phase == Phase.LEND && lendOwn(call)) {
            phase = Phase.OFFER;
        }
        if (phase == Phase.OFFER && offer(call)) {
            phase = Phase.COLLECT;
        }
        if (phase == Phase.COLLECT && collect(call)) {
            if (allLent) {
                foldSlice(call);
            }
            board.finish();
            Arrays.fill(inputs, MemorySegment.NULL);
            Arrays.fill(results, MemorySegment.NULL);
            phase = allLent ? Phase.DRAIN : Phase.POSTED;
            if (!allLent) {
                posted.plan(call);
                posted.begin();
            }
        }
        if (phase == Phase.POSTED) {
            return posted.advance(call);
        }
        if (phase != Phase.DRAIN || !board.haveAllFinished()) {
            return false;
        }
        if (!result.startsWith(call.receive())) {
            call.receive().unpackAll(result.data(), result.offset());
        }
        return true;
    }

    private static boolean othersWrite(Call call) {
        return !call.receive().isAbsent() && !call.kind().scatters();
    }

    private boolean lendOwn(Call call) {
        boolean answered = prepareToLend(call.send());
        if ((othersWrite(call) && !prepareToLend(call.receive())) || !answered) {
            return false;
        }
        inputHandle = lend(call.send());
        resultHandle = othersWrite(call) ? lend(call.receive()) : inputHandle;
        // Among more than two, copying through library memory beats each rank folding everything.
        boolean refused = inputHandle == NodeRegion.NOT_SHARED || resultHandle == NodeRegion.NOT_SHARED;
        copy = board.size > 2 && refused ? schedule.scratch(call.bytes()) : schedule.absent();
        return true;
    }

    private boolean offer(Call call) {
        if (!copy.isAbsent() && !prepareToLend(copy)) {
            return false;
        }
        long payload = board.reserve(2 * Long.BYTES);
        if (payload == Board.NO_ROOM) {
            return false;
        }
        Buffer input = call.send();
        result = call.receive();
        if (!copy.isAbsent()) {
            long handle = lend(copy);
            if (inputHandle == NodeRegion.NOT_SHARED) {
                input.packAll(copy.data(), copy.offset());
                input = copy;
                inputHandle = handle;
            }
            if (resultHandle == NodeRegion.NOT_SHARED) {
                result = othersWrite(call) ? copy : result;
                resultHandle = handle;
            }
        }
        inputs[board.rank] = input.data();
        inputOffsets[board.rank] = input.offset();
        results[board.rank] = result.data();
        resultOffsets[board.rank] = result.offset();
        board.setLong(payload, inputHandle);
        board.setLong(payload + Long.BYTES, resultHandle);
        allLent = inputHandle != NodeRegion.NOT_SHARED && resultHandle != NodeRegion.NOT_SHARED;
        board.post(allLent ? LENT : REFUSED, call.bytes());
        return true;
    }

    private boolean prepareToLend(Buffer buffer) {
        return board.region.prepareToLend(buffer.data(), buffer.offset());
    }

    private long lend(Buffer buffer) {
        return board.region.lend(buffer.data(), buffer.offset(), buffer.bytes());
    }

    private boolean collect(Call call) {
        for (; next < board.size; next++) {
            if (next == board.rank) {
                continue;
            }
            long payload = board.find(call, next, call.bytes());
            if (payload == Board.NOT_YET) {
                return false;
            }
            allLent &= board.modeOf(next) == LENT;
            if (allLent) {
                long input = board.getLong(payload);
                long output = board.getLong(payload + Long.BYTES);
                inputs[next] = board.region.resolve(next, input);
                inputOffsets[next] = input & NodeRegion.OFFSET_MASK;
                results[next] = board.region.resolve(next, output);
                resultOffsets[next] = output & NodeRegion.OFFSET_MASK;
            }
        }
        return true;
    }

    private void foldSlice(Call call) {
        Reducer reducer = schedule.reducer(call);
        Collective kind = call.kind();
        if (outgoing.byteSize() < reducer.chunkBytes()) {
            outgoing = Arena.ofAuto().allocate(reducer.chunkBytes(), PAGE_BYTES);
        }
        long first = boundary(call, board.rank);
        long end = boundary(call, board.rank + 1);
        for (long at = first; at < end; at += reducer.chunkBytes()) {
            long piece = Math.min(reducer.chunkBytes(), end - at);
            if (kind == Collective.EXCLUSIVE_SCAN) {
                scanExclusively(reducer, at, piece);
                continue;
            }
            for (int rank = 0; rank < board.size; rank++) {
                if (rank == 0) {
                    reducer.load(inputs[0], inputOffsets[0] + at, piece);
                } else {
                    reducer.combine(inputs[rank], inputOffsets[rank] + at, piece);
                }
                if (kind == Collective.SCAN) {
                    store(reducer, rank, at, piece);
                }
            }
            if (kind == Collective.REDUCE) {
                store(reducer, call.root(), at, piece);
            } else if (kind == Collective.REDUCE_SCATTER) {
                store(reducer, board.rank, at - first, piece);
            } else if (kind == Collective.ALL_REDUCE) {
                reducer.store(outgoing, 0, piece);
                for (int rank = 0; rank < board.size; rank++) {
                    deliver(rank, at, piece);
                }
            }
        }
    }

    private void scanExclusively(Reducer reducer, long at, long piece) {
        reducer.load(inputs[0], inputOffsets[0] + at, piece);
        for (int rank = 1; rank < board.size - 1; rank++) {
            // In place, the input must be read before the result takes its place.
            reducer.store(outgoing, 0, piece);
            reducer.combine(inputs[rank], inputOffsets[rank] + at, piece);
            deliver(rank, at, piece);
        }
        store(reducer, board.size - 1, at, piece);
    }

    private void store(Reducer reducer, int rank, long position, long bytes) {
        if (rank == board.rank) {
            reducer.store(results[rank], resultOffsets[rank] + position, bytes);
        } else {
            reducer.store(outgoing, 0, bytes);
            deliver(rank, position, bytes);
        }
    }

    /** Packing overwrites the lines that another core holds without fetching them first, as a kernel's store would. */
    private void deliver(int rank, long position, long bytes) {
        Datatype.BYTE.pack(outgoing, 0, 0, results[rank], resultOffsets[rank] + position, bytes);
    }

    /** Where a rank's slice starts. */
    private long boundary(Call call, int rank) {
        if (call.kind().scatters()) {
            return call.send().positionOf(rank);
        }
        long unit = call.unit();
        long grain = LINE_BYTES % unit == 0 ? LINE_BYTES : unit;
        return rank == board.size ? call.bytes() : call.bytes() / grain * rank / board.size * grain;
    }
}
