package io.gatun.file;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;

/**
 * One rank's read or write: a buffer, and the stretch of a view's stream that it goes to or comes from.
 *
 * @param type the buffer's, turned so that its packed stream is in the file's byte order
 */
record FileTransfer(
        boolean writing, MemorySegment data, long offset, Datatype type, long bytes, ViewMap map, long position) {

    /** Checks a buffer. The result is at the start of the view. */
    static FileTransfer of(boolean writing, MemorySegment data, long offset, long count, Datatype type, ViewMap map) {
        long bytes = type.checkFits(data, offset, count);
        Datatype unit = map.view.unit();
        if (bytes % unit.size() != 0) {
            throw new GatunException(
                    Kind.TYPE, "%d %s are not a whole number of the view's unit, %s".formatted(count, type, unit));
        }
        requireReachable(data);
        if (!writing && bytes > 0 && data.isReadOnly()) {
            throw new GatunException(Kind.BUFFER, "cannot read a file into a read-only buffer");
        }
        boolean turned = type.hasByteOrder() && !map.view.order().equals(ByteOrder.nativeOrder());
        return new FileTransfer(writing, data, offset, turned ? type.byteSwapped() : type, bytes, map, 0);
    }

    static void requireReachable(MemorySegment data) {
        if (!data.scope().isAlive() || !data.isAccessibleBy(Thread.currentThread())) {
            throw new GatunException(Kind.BUFFER, "the buffer's arena is closed, or confined to another thread");
        }
    }

    static GatunException lostBuffer(Object user, RuntimeException cause) {
        return new GatunException(
                Kind.BUFFER,
                "the buffer's arena was closed, or its mapped file cut short, while " + user + " used it",
                cause);
    }

    /** What a rank with bad arguments brings to a collective call, so that the others can finish. */
    static FileTransfer nothing(boolean writing, ViewMap map) {
        return new FileTransfer(writing, MemorySegment.NULL, 0, Datatype.BYTE, 0, map, 0);
    }

    long units() {
        return bytes / map.view.unit().size();
    }

    FileTransfer atUnit(long units) {
        return new FileTransfer(writing, data, offset, type, bytes, map, map.positionOfUnit(units, bytes));
    }

    /** The same access with its data in a row in other memory. */
    FileTransfer through(MemorySegment row) {
        return new FileTransfer(writing, row, 0, Datatype.BYTE, bytes, map, position);
    }

    /** The part of it that lies within a file of this length. */
    FileTransfer within(long fileBytes) {
        long inside = map.positionOf(fileBytes, position, position + bytes) - position;
        return new FileTransfer(writing, data, offset, type, inside, map, position);
    }

    /** Copies a part of the data to a row if writing, and else from it. */
    void exchange(long skip, MemorySegment row, long length) {
        if (writing) {
            type.pack(data, offset, skip, row, 0, length);
        } else {
            type.unpack(data, offset, skip, row, 0, length);
        }
    }
}
