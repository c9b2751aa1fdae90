package io.gatun.collectives.direct;

import static io.gatun.collectives.direct.Board.WAIT;

import io.gatun.bindings.linux.NoInline;
import io.gatun.collectives.Collective;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;

/**
 * Every collective that only moves equal blocks, for any size and memory. In each step senders post the next piece of each
 * of their blocks, and each receiver takes its own.
 */
public final class PostedExchange {
    private final Board board;
    private MemorySegment send = MemorySegment.NULL;
    private Datatype sendType = Datatype.BYTE;
    private long sendOffset;
    private MemorySegment receive = MemorySegment.NULL;
    private Datatype receiveType = Datatype.BYTE;
    private long receiveOffset;

    // From one rank's block to the next, or 0 if the buffer has only one.
    private long sendStride;
    private long receiveStride;

    private long bytes;
    private long position;
    private int pieceBytes;
    private boolean keepsOwn;
    private int blocksSent;

    /** 1 if a post has a block for each receiver, else 0. */
    private int scatters;

    // A range of Board.others.
    private int firstSource;
    private int sources;

    PostedExchange(Board board) {
        this.board = board;
    }

    /** Sets the buffers. A stride is 0 unless the buffer has a block for each rank. */
    public void bind(
            MemorySegment send,
            long sendOffset,
            long sendStride,
            Datatype sendType,
            MemorySegment receive,
            long receiveOffset,
            long receiveStride,
            Datatype receiveType) {
        this.send = send;
        this.sendOffset = sendOffset;
        this.sendStride = sendStride;
        this.sendType = sendType;
        this.receive = receive;
        this.receiveOffset = receiveOffset;
        this.receiveStride = receiveStride;
        this.receiveType = receiveType;
    }

    /** Lets go of all that is the user's. */
    void release() {
        send = receive = MemorySegment.NULL;
        sendType = receiveType = Datatype.BYTE;
    }

    /** Starts to move blocks of so many bytes. To keep its own block too, a rank needs a contiguous receive buffer. */
    public void begin(Collective kind, int root, long bytes, boolean keepsOwn) {
        int peers = board.size - 1;
        boolean isRoot = root == board.rank;
        this.bytes = bytes;
        this.keepsOwn = keepsOwn;
        position = 0;
        scatters = kind.scatters() ? 1 : 0;
        blocksSent = 1 + scatters * (peers - 1);
        pieceBytes = board.pieceBytes(blocksSent);
        firstSource = 0;
        sources = peers;
        if (kind.isFromRoot()) {
            firstSource = (root + peers - board.rank) % board.size;
            sources = isRoot ? 0 : 1;
            blocksSent = isRoot ? blocksSent : 0;
        } else if (kind.isToRoot()) {
            sources = isRoot ? peers : 0;
            blocksSent = isRoot ? 0 : 1;
        }
    }

    /** Goes on with the current step. Returns the bytes that are left of a block after it, or {@link Board#WAIT}. */
    @NoInline
    long step() {
        Board board = this.board;
        int[] others = board.others;
        int length = (int) Math.min(pieceBytes, bytes - position);
        int stride = (length + Long.BYTES - 1) & -Long.BYTES;
        if (!board.posted) {
            int place = board.reserve(blocksSent * stride);
            if (place == WAIT) {
                return WAIT;
            }
            for (int i = 0; i < blocksSent && length > 0; i++, place += stride) {
                sendType.pack(send, sendOffset + others[i] * sendStride, position, board.memory, place, length);
            }
            board.post(bytes);
            if (keepsOwn && length > 0) {
                long own = receiveOffset + board.rank * receiveStride + position;
                sendType.pack(send, sendOffset + board.rank * sendStride, position, receive, own, length);
            }
        }
        for (; board.taken < sources; board.taken++) {
            int source = firstSource + board.taken;
            int place = board.find(others[source], Board.LAST, bytes);
            if (place == WAIT) {
                return WAIT;
            }
            if (length > 0) {
                place += scatters * (others.length - 1 - source) * stride;
                long block = receiveOffset + others[source] * receiveStride;
                receiveType.unpack(receive, block, position, board.memory, place, length);
            }
        }
        board.posted = false;
        position += length;
        return bytes - position;
    }
}
