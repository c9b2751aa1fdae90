package io.gatun.collectives.direct;

import static io.gatun.collectives.direct.Board.WAIT;
import static io.gatun.core.data.Datatype.BYTE;

import io.gatun.bindings.linux.NoInline;
import io.gatun.bindings.linux.RawMemory;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Collective;
import io.gatun.core.reduce.Reducer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Every reduction of packed buffers, for any size and memory. In each step ranks post the next piece of their input, and
 * each folds what its own result needs. Operands are always taken from rank 0 upwards, so every rank gets the same bits.
 */
public final class PostedReduction {
    /** From here on, more than two ranks share the folding. */
    static final long LEAST_SHARED_BYTES = 8 * 1024;

    private final Board board;
    private final Reducer reducer;

    /** Where each rank's operand lies: this rank's in its input, the others' on the board. */
    private final long[] places;

    private final MemorySegment word = Arena.ofAuto().allocate(Long.BYTES, Long.BYTES);
    private final long wordAddress = word.address();

    private MemorySegment send = MemorySegment.NULL;
    private long sendOffset;
    private MemorySegment receive = MemorySegment.NULL;
    private long receiveOffset;

    /** The input of a reduce-scatter whose blocks differ. */
    private @Nullable Buffer unequal;

    /** Of the longest block of a reduce-scatter, else of the whole input. */
    private long bytes;

    private long position;
    private int pieceBytes;
    private int blocksSent;
    private int operands;

    /** 1 if a post has a block for each receiver, else 0. */
    private int scatters;

    /** Whether each rank passes its result to the next, in a scan. */
    private boolean chained;

    /** Whether each rank folds one slice of a piece, and posts it in a second step. */
    private boolean sliced;

    private boolean receives;
    private boolean inSecondStep;

    PostedReduction(Board board, Reducer reducer) {
        this.board = board;
        this.reducer = reducer;
        places = new long[board.size];
    }

    /** Starts with a reducer that is set to the operation. The size is that of one block in a reduce-scatter. */
    @NoInline
    public void begin(
            Collective kind,
            int root,
            MemorySegment send,
            long sendOffset,
            MemorySegment receive,
            long receiveOffset,
            long bytes) {
        int rank = board.rank;
        int size = board.size;
        this.send = send;
        this.sendOffset = sendOffset;
        this.receive = receive;
        this.receiveOffset = receiveOffset;
        this.bytes = bytes;
        position = 0;
        scatters = kind.scatters() ? 1 : 0;
        blocksSent = 1 + scatters * (size - 2);
        int unit = (int) reducer.unit();
        pieceBytes = Math.max(board.pieceBytes(blocksSent) / unit, 1) * unit;
        operands = size;
        receives = !kind.isToRoot() || root == rank;
        boolean shares = size > 2 && bytes >= LEAST_SHARED_BYTES;
        // Ranks that take turns on a CPU gain nothing by folding at once.
        chained = kind.scans() && (shares || board.crowded);
        sliced = shares && (kind == Collective.ALL_REDUCE || (kind == Collective.REDUCE && !board.crowded));
        if (kind.scans()) {
            operands = kind == Collective.SCAN ? rank + 1 : rank;
            blocksSent = rank == size - 1 ? 0 : 1;
        } else if (kind.isToRoot() && !sliced) {
            operands = receives ? size : 0;
            blocksSent = receives ? 0 : 1;
        }
    }

    /** After {@link #begin}, for a reduce-scatter whose blocks differ. */
    void cutLike(Buffer input) {
        unequal = input;
    }

    /** Lets go of all that is the user's. */
    void release() {
        send = receive = MemorySegment.NULL;
        unequal = null;
    }

    /** Goes on with the current piece. Returns the bytes that are left of a block after it, or {@link Board#WAIT}. */
    @NoInline
    long step() {
        Board board = this.board;
        int length = (int) Math.min(pieceBytes, bytes - position);
        int stride = (length + Long.BYTES - 1) & -Long.BYTES;
        if (chained || inSecondStep) {
            return (chained ? passOn(length) : shareSlices(length)) ? endPiece(length) : WAIT;
        }
        if (!board.posted) {
            int place = board.reserve(blocksSent * stride);
            if (place == WAIT) {
                return WAIT;
            }
            for (int i = 0; i < blocksSent; i++, place += stride) {
                int block = board.others[i];
                int part = lengthOf(block, length);
                if (part > 0) {
                    BYTE.pack(send, offsetOf(block), position, board.memory, place, part);
                }
            }
            board.post(bytes);
        }
        for (; board.taken < operands; board.taken++) {
            int source = board.taken;
            if (source == board.rank) {
                places[source] = offsetOf(source) + position;
                continue;
            }
            int place = board.find(source, Board.LAST, bytes);
            if (place == WAIT) {
                return WAIT;
            }
            int turn = board.rank - source - 1;
            places[source] = place + (long) scatters * (turn + (board.size & (turn >> 31))) * stride;
        }
        if (sliced) {
            board.posted = false;
            inSecondStep = true;
            return bytes - position;
        }
        deliver(lengthOf(board.rank, length));
        return endPiece(length);
    }

    @NoInline
    private void deliver(int length) {
        if (length == 0 || operands == 0) {
            return;
        }
        if (operands == 1) {
            BYTE.unpack(receive, receiveOffset, position, board.rank == 0 ? send : board.memory, places[0], length);
        } else if (length == reducer.wordBytes()) {
            foldWord(length);
        } else {
            fold(operands, board.rank, 0, length, receive, receiveOffset + position);
        }
    }

    /** Most reductions are of one number, for which the kernels' arrays would take as long as the exchange. */
    private void foldWord(int length) {
        // Not from this rank's post, whose line a reader may have taken away.
        BYTE.pack(send, offsetOf(board.rank), position, word, 0, length);
        long own = RawMemory.getLong(wordAddress);
        long result = 0;
        for (int i = 0; i < operands; i++) {
            long operand = i == board.rank ? own : board.region.getLong(places[i]);
            result = i == 0 ? operand : reducer.apply(result, operand);
        }
        RawMemory.putLong(wordAddress, result);
        BYTE.unpack(receive, receiveOffset, position, word, 0, length);
    }

    private long endPiece(int length) {
        board.posted = false;
        inSecondStep = false;
        position += length;
        return bytes - position;
    }

    private long offsetOf(int block) {
        return unequal == null ? sendOffset + bytes * scatters * block : unequal.offsetOf(block);
    }

    /** How much a block has of the current piece. */
    private int lengthOf(int block, int length) {
        return unequal == null ? length : Math.clamp(unequal.bytesOf(block) - position, 0, length);
    }

    /** Folds a stretch of the first operands, of which number {@code own} is this rank's. */
    private void fold(int count, int own, int start, int length, MemorySegment out, long outOffset) {
        int chunkBytes = (int) reducer.chunkBytes();
        for (int done = 0; done < length; done += chunkBytes) {
            int chunk = Math.min(chunkBytes, length - done);
            for (int i = 0; i < count; i++) {
                reducer.take(i == 0, i == own ? send : board.memory, places[i] + start + done, chunk);
            }
            reducer.store(out, outOffset + done, chunk);
        }
    }

    private boolean shareSlices(int length) {
        if (!board.posted) {
            int start = sliceStart(board.rank, length);
            int slice = sliceStart(board.rank + 1, length) - start;
            int place = board.reserve(slice);
            if (place == WAIT) {
                return false;
            }
            fold(operands, board.rank, start, slice, board.memory, place);
            board.post(bytes);
        }
        for (; receives && board.taken < board.size; board.taken++) {
            int source = (board.rank + board.taken) % board.size;
            int place = board.find(source, Board.LAST, bytes);
            if (place == WAIT) {
                return false;
            }
            int start = sliceStart(source, length);
            int slice = sliceStart(source + 1, length) - start;
            BYTE.unpack(receive, receiveOffset, position + start, board.memory, place, slice);
        }
        return true;
    }

    private int sliceStart(int rank, int length) {
        return (int) Loans.sliceStart(rank, board.size, length, reducer.unit());
    }

    private boolean passOn(int length) {
        int below = board.rank == 0 ? 0 : board.find(board.rank - 1, Board.NEXT, bytes);
        int place = below == WAIT ? WAIT : board.reserve(length);
        if (place == WAIT) {
            return false;
        }
        if (length > 0 && board.rank == 0) {
            BYTE.pack(send, sendOffset, position, board.memory, place, length);
        } else {
            places[0] = below;
            places[1] = sendOffset + position;
            fold(2, 1, 0, length, board.memory, place);
        }
        board.post(bytes);
        if (length > 0 && operands > 0) {
            BYTE.unpack(receive, receiveOffset, position, board.memory, operands > board.rank ? place : below, length);
        }
        return true;
    }
}
