package io.gatun.shm;

import static io.gatun.shm.PairLayout.HEADER;
import static io.gatun.shm.PairLayout.LINE;
import static io.gatun.shm.PairLayout.getAcquire;
import static io.gatun.shm.PairLayout.setRelease;

import io.gatun.core.transport.Link;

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
 * ring header:     31 present | 30 turn | 29 acknowledged | 28 lap | 27 ends its line | 26..0 length
 * mailbox header:               30 turn | 29 acknowledged | 28..5 ring position | 4..0 length
 * </pre>
 *
 * The turn flips with each mailbox frame; "acknowledged" is the turn of the last one that this side has read.
 */
public final class Duplex {
    private static final int SLOT = LINE / 2;
    private static final int PRESENT = 1 << 31;
    private static final int TURN = 1 << 30;
    private static final int ACKNOWLEDGED = 1 << 29;
    private static final int LAP = 1 << 28;
    private static final int ENDS_LINE = 1 << 27;
    private static final int RING_LENGTH = ENDS_LINE - 1;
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

    private final int headerBytes;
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
    private int ringFramesDue;
    private int ownTurn;
    private int ownTurnAcknowledged;

    private int headersRead;
    private int bodiesRead;
    private int headersPublished;
    private int bodiesPublished;
    private int peeked;
    private int peerTurn;
    private long readSinceWriting;
    private boolean chasing;

    /** Takes zeroed memory of {@link #bytesFor}, aligned to a cache line. */
    public Duplex(long address, int ringBytes, int side) {
        PairLayout layout = new PairLayout(address, ringBytes);
        headerBytes = layout.headerBytes();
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
    public long claim(int bytes) {
        claimedBytes = bytes;
        claimedMailbox = bytes <= MOST_IN_SLOT && ownTurn == ownTurnAcknowledged && ringFramesDue == 0;
        if (claimedMailbox) {
            return outMailbox + HEADER;
        }
        // The reader publishes whole lines only, so a line that has begun is the writer's to the end.
        if (headersWritten == headerLimit) {
            headerLimit = getAcquire(out.headersRead()) + headerBytes;
            if (headersWritten == headerLimit) {
                return Link.NO_FRAME;
            }
        }
        if (isInline(headersWritten, bytes)) {
            return header(outHeaders, headersWritten) + HEADER;
        }
        int end = bodiesWritten + bodyStride(bytes);
        if (end - bodyLimit > 0) {
            bodyLimit = getAcquire(out.bodiesRead()) + bodyBytes;
            if (end - bodyLimit > 0) {
                return Link.NO_FRAME;
            }
        }
        return body(out, bodiesWritten);
    }

    public void commit() {
        boolean inConversation = readSinceWriting != 0;
        readSinceWriting = 0;
        chasing = false;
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
        // Only the tiny frames of a burst share a line.
        int endsLine = inConversation || bytes > MOST_IN_SLOT ? ENDS_LINE : 0;
        headersWritten = after(position, endsLine);
        if ((headersWritten & SLOT) != 0) {
            setRelease(header + SLOT, 0);
        }
        setRelease(header, stamp(position) | ownTurn | acknowledged | endsLine | bytes);
        int stride = isInline(position, bytes) ? 0 : bodyStride(bytes);
        bodiesWritten += stride;
        if (inConversation) {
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
        if (stride <= MOST_CLAIMED && bodyLimit - bodiesWritten >= stride) {
            long body = body(out, bodiesWritten);
            for (int line = 0; line < stride; line += LINE) {
                setRelease(body + line, 0);
            }
        }
    }

    /** As {@link Link#peek()}. */
    public long peek() {
        int position = headersRead;
        int word = getAcquire(inMailbox);
        if ((word & TURN) == peerTurn || ((word ^ position) & MAILBOX_POSITION) != 0) {
            long header = header(inHeaders, position);
            word = getAcquire(header);
            if ((word & (PRESENT | LAP)) != stamp(position)) {
                if (chasing) {
                    fallBack();
                }
                return Link.NO_FRAME;
            }
            if ((word & TURN) == peerTurn) {
                peeked = word;
                return isInline(position, frameBytes()) ? header + HEADER : body(in, bodiesRead);
            }
            word = getAcquire(inMailbox);
        }
        peeked = word;
        return inMailbox + HEADER;
    }

    /** A reader on the heels of long frames takes each line away as it is written, so it lets the writer get ahead. */
    private void fallBack() {
        chasing = false;
        for (int spin = 0; spin < FALL_BACK_SPINS; spin++) {
            Thread.onSpinWait();
        }
    }

    public int frameBytes() {
        // The limit keeps even a corrupt header from leading a reader out of the mapping.
        return peeked < 0 ? Math.min(peeked & RING_LENGTH, maxFrameBytes) : peeked & MAILBOX_LENGTH;
    }

    /** Consumes the peeked frame, and returns whether that told the writer of more room. */
    public boolean release() {
        ownTurnAcknowledged = (peeked & ACKNOWLEDGED) << 1;
        if (ownTurnAcknowledged != ownTurn) {
            ringFramesDue = RING_FRAMES_AFTER_CROSSING;
        }
        if (peeked >= 0) {
            peerTurn ^= TURN;
            return false;
        }
        int bytes = frameBytes();
        boolean inline = isInline(headersRead, bytes);
        bodiesRead += inline ? 0 : bodyStride(bytes);
        headersRead = after(headersRead, peeked);
        chasing = ++readSinceWriting >= BURST && !inline;
        if (headersRead - headersPublished < headerBytes / 2 && bodiesRead - bodiesPublished < bodyBytes / 8) {
            return false;
        }
        headersPublished = headersRead & -LINE;
        bodiesPublished = bodiesRead;
        setRelease(in.headersRead(), headersPublished);
        setRelease(in.bodiesRead(), bodiesPublished);
        return true;
    }

    private int stamp(int position) {
        return (position & headerBytes) == 0 ? PRESENT : PRESENT | LAP;
    }

    private static boolean isInline(int position, int frameBytes) {
        return (position & SLOT) + HEADER + frameBytes <= LINE;
    }

    private static int after(int position, int header) {
        return (header & ENDS_LINE) == 0 ? position + SLOT : (position + LINE) & -LINE;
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
