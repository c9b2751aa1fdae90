package io.gatun.collectives.direct;

import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Reducer;
import java.lang.foreign.MemorySegment;

/**
 * A direct collective of small, equal, contiguous blocks in the fewest instructions. It posts exactly what {@link
 * DirectBarrier}, {@link DirectExchange} and {@link PostedReduction} would, so each rank may use either.
 */
// Storing an unchanged reference would cost the collector's write barrier.
@SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
public final class SmallCall {
    /** Up to here no direct algorithm lends a buffer or takes several steps: for a block, and for a send buffer. */
    public static final long MOST_BYTES = DirectPush.LEAST_BYTES - 1;

    public static final long MOST_TOTAL_BYTES = SlicedReduction.LEAST_BYTES - 1;

    private static final long KEPT_BYTES = 1 << 16;

    public final Reducer reducer = new Reducer();

    private final Board board;
    private final int rank;
    private final int size;
    private MemorySegment send = MemorySegment.NULL;
    private MemorySegment receive = MemorySegment.NULL;
    private long sendOffset;
    private long receiveOffset;
    private long bytes;
    private boolean posts;
    private int next;
    private int end;

    SmallCall(Board board) {
        this.board = board;
        rank = board.rank;
        size = board.size;
    }

    /** Sets the buffers, and the length of one block. */
    public void set(MemorySegment send, long sendOffset, MemorySegment receive, long receiveOffset, long bytes) {
        if (this.send != send) {
            this.send = send;
        }
        if (this.receive != receive) {
            this.receive = receive;
        }
        this.sendOffset = sendOffset;
        this.receiveOffset = receiveOffset;
        this.bytes = bytes;
    }

    public void setEmpty() {
        bytes = 0;
    }

    /** Lets go of large segments, of which the call used a small part. */
    public void release() {
        if (Math.max(send.byteSize(), receive.byteSize()) > KEPT_BYTES) {
            send = receive = MemorySegment.NULL;
        }
    }

    public void begin(Collective kind, int root) {
        next = 0;
        end = size;
        posts = true;
        if (kind.isFromRoot()) {
            posts = rank == root;
            next = root;
            end = root + 1;
        } else if (kind.isToRoot()) {
            posts = rank != root;
            end = posts ? 0 : size;
        } else if (kind == Collective.SCAN || kind == Collective.EXCLUSIVE_SCAN) {
            posts = rank != size - 1;
            end = kind == Collective.SCAN ? rank + 1 : rank;
        } else {
            board.beginMutual(bytes);
            return;
        }
        board.begin();
    }

    public boolean advance(Call call) {
        Collective kind = call.kind();
        if (posts && !post(kind, call.bytes())) {
            return false;
        }
        for (; next < end; next++) {
            if (next != rank && !board.hasPosted(call, next, call.bytes())) {
                return false;
            }
            if (!kind.reduces() && kind != Collective.BARRIER) {
                bytes = call.bytes(); // A broadcast may turn out shorter.
                take(kind, next);
            }
        }
        if (kind.reduces() && end > 0) {
            fold(kind);
        }
        board.finishSmall();
        return true;
    }

    private boolean post(Collective kind, long length) {
        boolean whole = kind.reduces() && rank > 0 && rank < size - 1;
        long below = !kind.scatters() ? bytes : (whole ? size : rank) * bytes;
        long above = !kind.scatters() || whole ? 0 : (size - 1 - rank) * bytes;
        long payload = board.reserve(below + above);
        if (payload == Board.NO_ROOM) {
            return false;
        }
        if (below > 0) {
            copy(send, sendOffset, board.memory, payload, below);
        }
        if (above > 0) {
            copy(send, sendOffset + below + bytes, board.memory, payload + below, above);
        }
        board.post(0, length);
        posts = false;
        return true;
    }

    private void take(Collective kind, int source) {
        long to = receiveOffset + (kind.gathers() ? source * bytes : 0);
        if (source != rank) {
            long skipped = !kind.scatters() ? 0 : rank < source ? rank : rank - 1;
            copy(board.memory, board.payloadOf(source) + skipped * bytes, receive, to, bytes);
        } else if (kind != Collective.BROADCAST) {
            copy(send, sendOffset + (kind.scatters() ? rank * bytes : 0), receive, to, bytes);
        }
    }

    private void fold(Collective kind) {
        if (end == 1) {
            copy(data(0), offset(kind, 0), receive, receiveOffset, bytes);
        } else if (end == 2) {
            reducer.apply(data(0), offset(kind, 0), data(1), offset(kind, 1), receive, receiveOffset, bytes);
        } else {
            reducer.load(data(0), offset(kind, 0), bytes);
            for (int source = 1; source < end; source++) {
                reducer.combine(data(source), offset(kind, source), bytes);
            }
            reducer.store(receive, receiveOffset, bytes);
        }
    }

    private MemorySegment data(int source) {
        return source == rank ? send : board.memory;
    }

    private long offset(Collective kind, int source) {
        long block = kind.scatters() ? rank * bytes : 0;
        if (source == rank) {
            return sendOffset + block;
        }
        return board.payloadOf(source) + (source == 0 && block > 0 ? block - bytes : block);
    }

    private static void copy(MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long bytes) {
        Datatype.BYTE.pack(from, fromOffset, 0, to, toOffset, bytes);
    }

    public int awaited() {
        return board.awaited;
    }
}
