package io.gatun.core.engine;

import static io.gatun.bindings.linux.RawMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

/**
 * The layout of the engine's frames, little-endian. The first word is a tag if it is not negative, and else a kind.
 *
 * <pre>
 *            0       4        8        12       16       20       24       28       36       44
 * eager      | tag   | context         | payload...
 * announce   | kind  | context         | tag    | send   | flags  | -      | bytes  | key    | address |
 * data, bulk | kind  | id     | -      | payload...
 * control    | kind  | id     | detail | bytes           | handle          |
 * text       | kind  | subject         | number | text...
 * </pre>
 *
 * An id names a transfer of the frame's reader. A message that is not eager is announced, and its receiver answers:
 *
 * <pre>
 * the receiver reaches the sender's memory     FINISH, when it has read it
 * each reaches the other's memory              SHARE, both copy; FINISH from the receiver, COPIED from the sender
 * only the sender reaches the receiver's       WRITE; COPIED from the sender
 * neither does                                 PULL; DATA or BULK from the sender
 * </pre>
 *
 * <p>On a stream link, a sender whose last message found its receive waiting does not idle until the PULL: the first
 * bytes follow the announcement as bulk data. A receive that waits keeps them, and otherwise they are sent again.
 */
final class Frames {
    static final int ANNOUNCE = -1;
    static final int DATA = -2;

    /** Detail: how many bytes of bulk data follow. */
    static final int BULK = -3;

    /** Detail: the receive's id. Handle: 0, {@link #TAKES_BULK} or {@link #TAKES_HEAD}. */
    static final int PULL = -4;

    /** Detail: the receive's id. Handle: its buffer. */
    static final int WRITE = -5;

    /** As {@link #WRITE}. */
    static final int SHARE = -6;

    /** Detail: {@link #FAILED} if no receive will ever take the message. */
    static final int FINISH = -7;

    /** Bytes: how many the sender has dealt with. Detail: {@link #FAILED} if it could not read them. */
    static final int COPIED = -8;

    /** Bytes: how much more the reader may send eagerly. The first frame on every link. */
    static final int CREDIT = -9;

    /** A {@link TextFrame}: the context, and the kind and text of the failure. See {@link Revocation}. */
    static final int REVOKE = -10;

    /** No new message follows, and the link's end will not be a death. */
    static final int LEAVING = -11;

    /** See {@link AccessFrames}. */
    static final int ACCESS = -12;

    /** The sender expects nothing more, and the link may end. */
    static final int PARTING = -13;

    /** A {@link TextFrame}: the job and rank of a process that has died, and how that was noticed. */
    static final int OBITUARY = -14;

    /** Id: a step of a {@link Ballot}. Detail: a rank. Bytes: its key. Handle: flags. */
    static final int BALLOT = -15;

    /** Detail: {@link #ASKS} if it is to be answered by another. See {@link Retreat}. */
    static final int ECHO = -16;

    /** Id: the sender's own for a message that it has announced. Handle: the context. Unless matched, it is refused. */
    static final int WITHDRAW = -17;

    /** Detail: a tag or any. Handle: a context. Asks a {@link Backlog} for the oldest such envelope, now or later. */
    static final int WANT = -18;

    /** Id: a message that was announced {@link #EARLY}, whose turn has come. Detail: flags. Handle: its context. */
    static final int IN_TURN = -19;

    /** Id: {@link #ASKS} or 0. Detail: for how many ranks on it holds. Handle: an exposure. See {@link Abandonment}. */
    static final int ABANDONED = -20;

    /** As {@link #OBITUARY}, for a process that has been given up but may be alive. */
    static final int CUT_OFF = -21;

    static final int ASKS = 1;
    static final int FAILED = 1;
    static final int TAKES_BULK = 1;

    /** Takes bulk data, and was waiting for all of the message, so it has kept the head if there was one. */
    static final int TAKES_HEAD = 2;

    static final int SYNCHRONOUS = 1;
    static final int HAS_HEAD = 2;

    /** It answers a {@link #WANT} for its tag, and may have overtaken messages with other tags. It costs no credit. */
    static final int EARLY = 4;

    /** It answers a {@link #WANT} for any tag. It costs no credit. */
    static final int WANTED = 8;

    /** The most that follows an announcement: about what a fast network carries in a round trip. */
    static final int HEAD_BYTES = 256 * 1024;

    /** In place of a handle, key or address: the memory cannot be reached. */
    static final long UNREACHABLE = 0;

    static final int CONTEXT = 4;
    static final int PAYLOAD = 12;

    static final int ANNOUNCED_TAG = 12;
    static final int ANNOUNCED_SEND = 16;
    static final int ANNOUNCED_FLAGS = 20;
    static final int ANNOUNCED_BYTES = 28;
    static final int ANNOUNCED_KEY = 36;
    static final int ANNOUNCED_ADDRESS = 44;
    static final int ANNOUNCE_LENGTH = 52;

    static final int ID = 4;
    static final int DETAIL = 8;
    static final int BYTES = 12;
    static final int HANDLE = 20;
    static final int CONTROL_LENGTH = 28;

    private Frames() {}

    static int getInt(long address) {
        return ALL.get(JAVA_INT_UNALIGNED, address);
    }

    static long getLong(long address) {
        return ALL.get(JAVA_LONG_UNALIGNED, address);
    }

    static void putInt(long address, int value) {
        ALL.set(JAVA_INT_UNALIGNED, address, value);
    }

    static void putLong(long address, long value) {
        ALL.set(JAVA_LONG_UNALIGNED, address, value);
    }
}
