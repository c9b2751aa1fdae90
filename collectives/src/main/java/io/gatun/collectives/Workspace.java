package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.agrona.BitUtil;

/** The views, inner calls and scratch memory of the running collective, all of which the next one uses again. */
final class Workspace {
    private static final long KEPT_SCRATCH_BYTES = 128 << 20;
    private static final long BOUNCE_BYTES = 8192;

    private final Channel channel;
    private final List<Buffer> views = new ArrayList<>();
    private final List<Call> calls = new ArrayList<>();
    private int viewsUsed;
    private int callsUsed;
    private MemorySegment scratch = MemorySegment.NULL;
    private long scratchUsed;
    private MemorySegment bounce = MemorySegment.NULL;

    Workspace(Channel channel) {
        this.channel = channel;
    }

    Buffer view() {
        if (viewsUsed == views.size()) {
            views.add(new Buffer(this));
        }
        return views.get(viewsUsed++);
    }

    Call call(Team team) {
        if (callsUsed == calls.size()) {
            calls.add(new Call(this, team));
        }
        return calls.get(callsUsed++);
    }

    Buffer scratch(long bytes) {
        long start = scratchUsed;
        scratchUsed = BitUtil.align(start + bytes, (long) BitUtil.CACHE_LINE_LENGTH);
        if (scratchUsed > scratch.byteSize()) {
            // Earlier views keep the old memory; the new has room for them too, the next time.
            scratch = channel.allocate(Math.max(scratchUsed, Math.min(2 * scratch.byteSize(), KEPT_SCRATCH_BYTES)));
        }
        return view().set(scratch, start, bytes, Datatype.BYTE, 1);
    }

    /** Copies between two buffers whose packed streams are equally long. Unless one is packed, each has one block. */
    void copy(Buffer from, Buffer to) {
        if (to.isPacked()) {
            from.packAll(to.data(), to.offset());
        } else if (from.isPacked()) {
            to.unpackAll(from.data(), from.offset());
        } else {
            copy(from, 0, to, 0);
        }
    }

    void copy(Buffer from, int fromBlock, Buffer to, int toBlock) {
        Datatype fromType = from.typeOf(fromBlock);
        Datatype toType = to.typeOf(toBlock);
        long fromOffset = from.offsetOf(fromBlock);
        long toOffset = to.offsetOf(toBlock);
        long bytes = from.bytesOf(fromBlock);
        if (fromOffset == toOffset && fromType.equals(toType) && from.data().equals(to.data())) {
            return;
        }
        if (toType.isContiguous()) {
            from.pack(fromBlock, to.data(), toOffset);
        } else if (fromType.isContiguous()) {
            to.unpack(toBlock, from.data(), fromOffset);
        } else {
            bounce = bounce.byteSize() == 0 ? channel.allocate(BOUNCE_BYTES) : bounce;
            for (long position = 0; position < bytes; position += BOUNCE_BYTES) {
                long piece = Math.min(BOUNCE_BYTES, bytes - position);
                fromType.pack(from.data(), fromOffset, position, bounce, 0, piece);
                toType.unpack(to.data(), toOffset, position, bounce, 0, piece);
            }
        }
    }

    void reset() {
        while (viewsUsed > 0) {
            views.get(--viewsUsed).release();
        }
        while (callsUsed > 0) {
            calls.get(--callsUsed).release();
        }
        if (scratchUsed > KEPT_SCRATCH_BYTES) {
            scratch = MemorySegment.NULL;
        }
        scratchUsed = 0;
    }
}
