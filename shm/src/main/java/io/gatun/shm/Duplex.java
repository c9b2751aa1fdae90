package io.gatun.shm;

import static io.gatun.shm.PairLayout.HEADER;
import static io.gatun.shm.PairLayout.LINE;

import io.gatun.bindings.linux.NoInline;
import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.transport.Link;
import java.lang.invoke.VarHandle;

/**
 * One side's view of ordered frames in both directions, with no lock and no atomic update. One thread at a time.
 *
 * <p>Each frame has a header in a ring of half-line slots, and the reader polls the next one itself. A frame that fits
 * the rest of its line follows its header, so it costs one cache line; a longer one lies in a second ring. Every line
 * thus starts with a header, which a lap bit tells from the previous lap's. Only a line's second slot can hold old
 * payload that looks like a header, so the writer clears it before it publishes a short frame in the first.
 *
 * <p>A tiny frame goes through a mailbox instead, if the one before has been acknowledged. Both mailboxes lie in one
 * line, so a question and its answer move a single line. Every header carries the acknowledgement, and enough to merge
 * the two paths in order: a mailbox says at which ring position it belongs, and a ring frame says whether one is due.
 *
 * <pre>
 * ring header:     31 present | 30 turn | 29 acknowledged | 28 lap | 27 ends its line | 26 inline | 25..0 length
 * mailbox header:               30 turn | 29 acknowledged | 28..5 ring position | 4..0 length
 * </pre>
 *
 * The turn flips with each mailbox frame; "acknowledged" is the turn of the last one that this side has read.
 *
 * <p>The JIT throws its code away when a branch is first taken after it has compiled it. So conditions are merged through
 * their signs, and now and then a frame takes a longer way than it needs, which shows the JIT every way from the start.
 */
public final class Duplex {
    private static final int SLOT = LINE / 2;
    private static final int PRESENT = 1 << 31;
    private static final int TURN = 1 << 30;
    private static final int ACKNOWLEDGED = 1 << 29;
    private static final int LAP = 1 << 28;
    private static final int ENDS_LINE = 1 << 27;
    private static final int INLINE = 1 << 26;
    private static final int RING_LENGTH = INLINE - 1;
    private static final int MAILBOX_LENGTH = SLOT - 1;
    private static final int MAILBOX_POSITION = (ACKNOWLEDGED - 1) & ~MAILBOX_LENGTH;
    private static final int MOST_IN_SLOT = SLOT - HEADER;

    /** So many frames with no answer make a burst. */
    private static final int BURST = 4;

    private static final int FALL_BACK_SPINS = 16;

    /** Frames that cross would fight for the mailboxes' line, so an exchange takes the ring for a while. */
    private static final int RING_FRAMES_AFTER_CROSSING = 64;

    /** Longer copies overwrite lines without fetching them, which is quicker still. */
    private static final int MOST_CLAIMED = 1536;

    /** Of so many frames one avoids the mailbox, and another the header's line too. */
    private static final int VARIETY = 256;

    private final int headerBytes;
    private final int lapScale;
    private final int bodyBytes;
    private final int maxFrameBytes;
    private final PairLayout.Direction out;
    private final PairLayout.Direction in;

    // Copies, which save the hot path a load.
    private final long outMailbox;
    private final long outHeaders;
    private final long inMailbox;
    private final long inHeaders;

    // Positions count bytes and wrap around with the int.
    private int headersWritten;
    private int bodiesWritten;
    private int headerLimit;
    private int bodyLimit;
    private int claimedBytes;
    private boolean claimedMailbox;
    private int claimedStride;
    private int claims;
    private int ringFramesDue;
    private int ownTurn;
    private int ownTurnAcknowledged;

    private int headersRead;
    private int bodiesRead;
    private int headersPublished;
    private int bodiesPublished;
    private int peeked;
    private int peerTurn;
    private int readSinceWriting;

    private int fallBackSpins;

    /** Takes zeroed memory of {@link #bytesFor}, aligned to a cache line. */
    public Duplex(long address, int ringBytes, int side) {
        PairLayout layout = new PairLayout(address, ringBytes);

        headerBytes = layout.headerBytes();
        lapScale = LAP / headerBytes;
        bodyBytes = ringBytes;
        maxFrameBytes = layout.maxFrameBytes();
        out = layout.writtenBy(side);
        in = layout.writtenBy(1 - side);
        outMailbox = out.mailbox();
        outHeaders = out.headers();
        inMailbox = in.mailbox();
        inHeaders = in.headers();
    }

    public static long bytesFor(int ringBytes) {
        return PairLayout.bytesFor(ringBytes);
    }

    public int maxFrameBytes() {
        return maxFrameBytes;
    }

    /** As {@link Link#claim}. */
    @NoInline
    public long claim(int bytes) {
        int turn = ++claims & (VARIETY - 1);
        claimedBytes = bytes;
        if (((MOST_IN_SLOT - bytes)
                        | -(ownTurn ^ ownTurnAcknowledged)
                        | -ringFramesDue
                        | ((turn & (VARIETY / 2 - 1)) - 1))
                >= 0) {
            claimedMailbox = true;
            return outMailbox + HEADER;
        }
        claimedMailbox = false;
        int position = headersWritten;
        int stride = bodyStride(bytes) & (((LINE - HEADER - (position & SLOT) - bytes) | (turn - 1)) >> 31);
        claimedStride = stride;
        // The reader publishes whole lines only, so a line that has begun is the writer's to the end.
        if (((headerLimit - position - 1) | (bodyLimit - bodiesWritten - stride) | (turn - 1)) < 0) {
            headerLimit = getAcquire(out.headersRead()) + headerBytes;
            bodyLimit = getAcquire(out.bodiesRead()) + bodyBytes;
            if (((headerLimit - position - 1) | (bodyLimit - bodiesWritten - stride)) < 0) {
                return Link.NO_FRAME;
            }
        }
        return select(allIfZero(stride), header(outHeaders, position) + HEADER, body(out, bodiesWritten));
    }

    @NoInline
    public void commit() {
        int inConversation = -readSinceWriting >> 31;
        readSinceWriting = 0;
        fallBackSpins = 0;
        int bytes = claimedBytes;
        int acknowledged = peerTurn >>> 1;
        int position = headersWritten;
        if (claimedMailbox) {
            ownTurn ^= TURN;
            setRelease(outMailbox, ownTurn | acknowledged | (position & MAILBOX_POSITION) | bytes);
            return;
        }
        ringFramesDue = Math.max(0, ringFramesDue - 1);
        long header = header(outHeaders, position);
        int stride = claimedStride;
        // Only the tiny frames of a burst share a line.
        int endsLine = (inConversation | ((MOST_IN_SLOT - bytes) >> 31)) & ENDS_LINE;
        headersWritten = after(position, endsLine);
        bodiesWritten += stride;
        if ((headersWritten & SLOT) != 0) {
            setRelease(header + SLOT, 0);
        }
        setRelease(header, stamp(position) | ownTurn | acknowledged | endsLine | (allIfZero(stride) & INLINE) | bytes);
        if (inConversation != 0) {
            claimLines(stride);
        }
    }

    /**
     * Writes to the lines that a like frame would take next. The reader still holds them from the last lap, and taking
     * them back while waiting for its answer costs nothing.
     */
    private void claimLines(int stride) {
        int nextLine = (headersWritten + LINE - 1) & -LINE;
        if (headerLimit - nextLine > 0) {
            setRelease(header(outHeaders, nextLine) + SLOT, 0);
        }
        int claimed = stride & ~(((MOST_CLAIMED - stride) | (bodyLimit - bodiesWritten - stride)) >> 31);
        long body = body(out, bodiesWritten);
        for (int line = 0; line < claimed; line += LINE) {
            setRelease(body + line, 0);
        }
    }

    /** As {@link Link#peek()}. */
    @NoInline
    public long peek() {
        int position = headersRead;
        long header = header(inHeaders, position);
        int word = getAcquire(header);
        // Second, so that a mailbox frame is seen if the ring's frame was written after it.
        int mail = getAcquire(inMailbox);
        int mailDue = allIfZero(((mail ^ peerTurn ^ TURN) & TURN) | ((mail ^ position) & MAILBOX_POSITION));
        if ((mailDue | allIfZero((word & (PRESENT | LAP)) ^ stamp(position))) == 0) {
            // A reader on the heels of a burst takes each line as it is written, so it lets the writer get ahead.
            for (; fallBackSpins > 0; fallBackSpins--) {
                Thread.onSpinWait();
            }
            return Link.NO_FRAME;
        }
        peeked = (int) select(mailDue, mail, word);
        return select(
                mailDue, inMailbox + HEADER, select(allIfZero(word & INLINE), body(in, bodiesRead), header + HEADER));
    }

    private static int allIfZero(int value) {
        return ~(value | -value) >> 31;
    }

    /** Takes a mask of all bits or none. */
    private static long select(int mask, long ifSet, long otherwise) {
        return otherwise ^ ((ifSet ^ otherwise) & mask);
    }

    public int frameBytes() {
        // The limit keeps even a corrupt header from leading a reader out of the mapping.
        return Math.min(peeked & (MAILBOX_LENGTH | ((peeked >> 31) & RING_LENGTH)), maxFrameBytes);
    }

    /** Consumes the peeked frame, and returns whether that told the writer of more room. */
    @NoInline
    public boolean release() {
        ownTurnAcknowledged = (peeked & ACKNOWLEDGED) << 1;
        ringFramesDue = Math.max(ringFramesDue, (-(ownTurnAcknowledged ^ ownTurn) >> 31) & RING_FRAMES_AFTER_CROSSING);
        if (peeked >= 0) {
            peerTurn ^= TURN;
            return false;
        }
        int inBody = allIfZero(peeked & INLINE);
        bodiesRead += bodyStride(frameBytes()) & inBody;
        headersRead = after(headersRead, peeked);
        readSinceWriting = Math.min(readSinceWriting + 1, BURST);
        fallBackSpins = readSinceWriting / BURST * FALL_BACK_SPINS;
        if (((headerBytes / 2 - 1 - (headersRead - headersPublished))
                        | (bodyBytes / 8 - 1 - (bodiesRead - bodiesPublished))
                        | ((frameBytes() - (LINE - HEADER) - 1) & inBody))
                >= 0) {
            return false;
        }
        headersPublished = headersRead & -LINE;
        bodiesPublished = bodiesRead;
        setRelease(in.headersRead(), headersPublished);
        setRelease(in.bodiesRead(), bodiesPublished);
        return true;
    }

    static int getAcquire(long address) {
        int value = RawMemory.getInt(address);
        VarHandle.acquireFence();
        return value;
    }

    static void setRelease(long address, int value) {
        VarHandle.releaseFence();
        RawMemory.putInt(address, value);
    }

    private int stamp(int position) {
        return PRESENT | (position & headerBytes) * lapScale;
    }

    private static int after(int position, int header) {
        return (position | (header & ENDS_LINE) / (ENDS_LINE / SLOT)) + SLOT;
    }

    private long header(long headers, int position) {
        return headers + (position & (headerBytes - 1));
    }

    private long body(PairLayout.Direction direction, int position) {
        return direction.bodies() + (position & (bodyBytes - 1)) + HEADER;
    }

    private static int bodyStride(int frameBytes) {
        return (HEADER + frameBytes + LINE - 1) & -LINE;
    }
}
