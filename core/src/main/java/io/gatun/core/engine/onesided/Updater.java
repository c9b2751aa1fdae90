package io.gatun.core.engine.onesided;

import io.gatun.core.data.Basic;
import io.gatun.core.data.Datatype;
import io.gatun.core.engine.wire.Payload;
import io.gatun.core.reduce.Op;
import io.gatun.core.reduce.Reducer;
import io.gatun.core.reduce.Update;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Does to memory what an access asks for, whether its origin reaches the memory or sent frames. Owner only. */
final class Updater {
    /** A multiple of the size of every {@link Basic}. */
    private static final long PIECE = 48 * 128;

    private static final long OPERANDS = 0;
    private static final long RESULTS = PIECE;
    private static final long WORKING = 2 * PIECE;

    private final Reducer reducer = new Reducer();
    private final MemorySegment scratch = Arena.ofAuto().allocate(3 * PIECE, Long.BYTES);

    void copy(
            MemorySegment from,
            long fromOffset,
            Datatype fromType,
            MemorySegment to,
            long toOffset,
            Datatype toType,
            long bytes) {
        if (toType.isContiguous()) {
            fromType.pack(from, fromOffset, 0, to, toOffset, bytes);
        } else if (fromType.isContiguous()) {
            toType.unpack(to, toOffset, 0, from, fromOffset, bytes);
        } else {
            for (long position = 0; position < bytes; position += PIECE) {
                long length = Math.min(PIECE, bytes - position);
                fromType.pack(from, fromOffset, position, scratch, OPERANDS, length);
                toType.unpack(to, toOffset, position, scratch, OPERANDS, length);
            }
        }
    }

    /** Applies packed operands to a stretch of the packed stream of the elements at {@code at}. */
    void update(
            Update update,
            Basic basic,
            MemorySegment memory,
            long at,
            Datatype atType,
            long position,
            MemorySegment operands,
            long offset,
            long bytes) {
        Op op = update.op();
        if (op == null) {
            if (update == Update.REPLACE) {
                atType.unpack(memory, at, position, operands, offset, bytes);
            }
            return;
        }
        reducer.select(op, Datatype.of(basic));
        if (atType.isContiguous()) {
            reducer.apply(memory, at + position, operands, offset, memory, at + position, bytes);
            return;
        }
        for (long done = 0; done < bytes; done += PIECE) {
            long length = Math.min(PIECE, bytes - done);
            atType.pack(memory, at, position + done, scratch, WORKING, length);
            reducer.apply(scratch, WORKING, operands, offset + done, scratch, WORKING, length);
            atType.unpack(memory, at, position + done, scratch, WORKING, length);
        }
    }

    /** Stores the first of two packed operands if the second equals {@code found}, which was just read from there. */
    static void swapIfEqual(
            MemorySegment memory,
            long at,
            Datatype atType,
            MemorySegment found,
            long foundOffset,
            MemorySegment operands,
            long offset,
            long width) {
        long expected = offset + width;
        if (MemorySegment.mismatch(found, foundOffset, foundOffset + width, operands, expected, expected + width) < 0) {
            atType.unpack(memory, at, 0, operands, offset, width);
        }
    }

    /** Does a whole access to memory that this process reaches. The caller holds the lock if it is atomic. */
    void perform(RmaAccess access, MemorySegment memory, long at) {
        Payload data = access.data;
        Payload result = access.result;
        Datatype atType = access.atType;
        if (access.verb == AccessFrames.PUT) {
            copy(data.data, data.offset, data.type, memory, at, atType, access.bytes);
        } else if (access.verb == AccessFrames.GET) {
            copy(memory, at, atType, result.data, result.offset, result.type, access.bytes);
        } else if (access.verb == AccessFrames.COMPARE) {
            atType.pack(memory, at, 0, result.data, result.offset, access.bytes);
            swapIfEqual(memory, at, atType, result.data, result.offset, data.data, data.offset, access.bytes);
        } else if (access.verb == AccessFrames.UPDATE && data.type.isContiguous()) {
            update(access.update, access.basic, memory, at, atType, 0, data.data, data.offset, access.bytes);
        } else {
            updateInPieces(access, memory, at);
        }
    }

    private void updateInPieces(RmaAccess access, MemorySegment memory, long at) {
        Payload data = access.data;
        Payload result = access.result;
        for (long position = 0; position < access.bytes; position += PIECE) {
            long length = Math.min(PIECE, access.bytes - position);
            if (access.update != Update.NONE) {
                data.type.pack(data.data, data.offset, position, scratch, OPERANDS, length);
            }
            if (access.verb == AccessFrames.FETCH) {
                access.atType.pack(memory, at, position, scratch, RESULTS, length);
                result.type.unpack(result.data, result.offset, position, scratch, RESULTS, length);
            }
            update(access.update, access.basic, memory, at, access.atType, position, scratch, OPERANDS, length);
        }
    }
}
