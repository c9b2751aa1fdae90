package io.gatun.core.engine.onesided;

import static io.gatun.bindings.linux.RawMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.engine.message.Peer;

/**
 * The frames of one-sided access, whose kind is {@link Exposures#ACCESS}. An origin's {@link Target} talks with the {@link
 * OriginProxy} that stands for it at the rank which owns the memory.
 *
 * <pre>
 *              0      4          12     13        14      15      16       24      32         40
 * request      | kind | exposure | verb | update  | basic | flags | at     | bytes | position | payload...
 * description  | kind | exposure | verb | atomics | -     | flags | size   | place | key      |
 * reply        | kind | exposure | verb | refusal | -     | flags | payload...
 * closed       | kind | exposure | verb | refusal | -     | -     | writes |
 * </pre>
 *
 * A request carries the piece at {@code position} of an access of {@code bytes}. Requests are served in order, so the
 * last reply to one confirms all before it, and reports the first that was refused. A flush is a get of nothing.
 */
final class AccessFrames {
    /** Asks for a description. Only the header. */
    static final int DESCRIBE = 0;

    /** A piece of the layout of the requests that follow. */
    static final int TYPE = 1;

    static final int PUT = 2;
    static final int GET = 3;
    static final int UPDATE = 4;

    /** An update whose every piece is answered with the values that it replaced. */
    static final int FETCH = 5;

    /** As {@link #FETCH}. The payload is the new value and then the expected one. */
    static final int COMPARE = 6;

    /** The origin's adapter does no more atomics. Only the header. */
    static final int RECALLED = 7;

    /** The origin no longer reaches the memory. Only the header. */
    static final int RELEASED = 8;

    /** On a node, the place and the key are the handles of the memory and of its {@link RegionLock}. */
    static final int DESCRIPTION = 9;

    static final int REPLY = 10;

    /** Atomics are about to go through CPUs. Only the header. */
    static final int RECALL = 11;

    /** The memory is withdrawn, after so many puts and updates were served. */
    static final int CLOSED = 12;

    /** On a request: its layout is the last {@link #TYPE}. */
    static final int TYPED = 1;

    /** On a put or a reply: a piece follows as bulk data. On a get or a description: such pieces are welcome. */
    static final int BULK = 2;

    /** On a reply. */
    static final int LAST = 4;

    /** On {@link #DESCRIBE}: answer once atomics may go through CPUs. */
    static final int WANTS_CPU = 8;

    /** On a description: memory is attached and detached, so only its owner can check a place. */
    static final int DYNAMIC = 16;

    /** On a put or an update: a flush follows it, in the same frame. */
    static final int THEN_FLUSH = 32;

    // Who does an origin's atomics.
    static final int ASK_FIRST = 0;
    static final int CPU = 1;
    static final int ADAPTER = 2;

    // Why an access was refused.
    static final int ACCEPTED = 0;
    static final int NOT_EXPOSED = 1;
    static final int ARENA_CLOSED = 2;
    static final int WRONG_TYPE = 3;

    static final int EXPOSURE = 4;
    static final int VERB = 12;
    static final int DETAIL = 13;
    static final int BASIC = 14;
    static final int FLAGS = 15;
    static final int HEADER = 16;

    static final int AT = 16;
    static final int BYTES = 24;
    static final int POSITION = 32;
    static final int PAYLOAD = 40;

    static final int SIZE = 16;
    static final int PLACE = 24;
    static final int KEY = 32;
    static final int WRITES = 16;

    /** How many of an origin's requests may wait for their replies, which bounds what a proxy keeps. */
    static final int MOST_UNANSWERED = 64;

    static final int MOST_FETCHED = 8 * 1024;
    static final long LEAST_BULK = 32 * 1024;

    /** A piece of bulk data has this length, or what is left. */
    static final long MOST_BULK = 4 * 1024 * 1024;

    private AccessFrames() {}

    static int getByte(long address) {
        return Byte.toUnsignedInt(ALL.get(JAVA_BYTE, address));
    }

    static void putByte(long address, int value) {
        ALL.set(JAVA_BYTE, address, (byte) value);
    }

    static boolean has(long frame, int flag) {
        return (getByte(frame + FLAGS) & flag) != 0;
    }

    static GatunException explain(int refusal, Peer owner) {
        if (refusal == WRONG_TYPE) {
            return new GatunException(
                    Kind.TYPE,
                    "an access has another type than the array that " + owner + " has exposed, or cuts its elements");
        }
        return refusal == NOT_EXPOSED
                ? new GatunException(Kind.RANGE, "an access lies outside the memory that " + owner + " has attached")
                : new GatunException(
                        Kind.BUFFER, owner + " has closed the arena of its exposed memory, or its file was cut short");
    }
}
