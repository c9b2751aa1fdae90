package io.gatun.shm;

import static io.gatun.shm.PairLayout.HEADER;
import static io.gatun.shm.PairLayout.LINE;
import static io.gatun.shm.PairLayout.getAcquire;
import static io.gatun.shm.PairLayout.setRelease;

import io.gatun.core.transport.Link;

/**
 * One side's view of ordered frames in both directions, with no lock and no atomic update. One thread at a time.
 *
 * <p>Frames go through a ring, where the reader polls the next header itself, so a short frame is one cache line. A header
 * is stamped with its lap. Old payload could look like one, so before it publishes a frame the writer reads the position
 * after it, and clears it if it would pass; clearing always would move one more line between the cores.
 *
 * <p>A tiny frame goes through a mailbox instead, if the one before has been acknowledged. Both mailboxes lie in one
 * line, so a question and its answer move a single line. Every header carries the acknowledgement, and enough to merge
 * the two paths in order: a mailbox says at which ring position it belongs, and a ring frame says whether one is due.
 *
 * <pre>
 * ring header:     31 present | 30 turn | 29 acknowledged | 28..16 lap           | 15..0 length
 * mailbox header:               30 turn | 29 acknowledged | 28..5 ring position | 4..0 length
 * </pre>
 *
 * The turn flips with each mailbox frame; "acknowledged" is the turn of the last one that this side has read.
 */
public final class Duplex {
    /** Frames start at multiples of this. Two tiny ones share a line; a longer one ends with its last line. */
    private static final int SLOT = LINE / 2;

    private static final int PRESENT = 1 << 31;
    private static final int TURN = 1 << 30;
    private static final int ACKNOWLEDGED = 1 << 29;
    private static final int RING_LENGTH = 0xffff;
    private static final int LAP = (ACKNOWLEDGED - 1) & ~RING_LENGTH;
    private static final int MAILBOX_LENGTH = SLOT - 1;
    private static final int MAILBOX_POSITION = (ACKNOWLEDGED - 1) & ~MAILBOX_LENGTH;
    private static final int MOST_IN_MAILBOX = SLOT - HEADER;

    /** So many frames with no answer make a burst. */
    private static final int BURST = 4;

    private static final int FALL_BACK_SPINS = 16;

    private final int ringBytes;
    private final int lapShift;
    private final int maxFrameBytes;
    private final long outMailbox;
    private final long outRing;
    private final long outReadPosition;
    private final long inMailbox;
    private final long inRing;
    private final long inReadPosition;

    // Positions count bytes and wrap around with the int.
    private int written;
    private int writeLimit;
    private int claimedBytes;
    private boolean claimedMailbox;
    private int ownTurn;
    private int ownTurnAcknowledged;

    private int read;
    private int readPublished;
    private int peeked;
    private long readSinceWriting;
    private boolean chasing;
    private int peerTurn;

    /** Takes zeroed memory of {@link #bytesFor}, aligned to a cache line. */
    public Duplex(long address, int ringBytes, int side) {
        PairLayout layout = new PairLayout(address, ringBytes);
        this.ringBytes = ringBytes;
        lapShift = Integer.numberOfTrailingZeros(ringBytes);
        maxFrameBytes = layout.maxFrameBytes();
        outMailbox = layout.mailbox(side);
        outRing = layout.ring(side);
        outReadPosition = layout.readPosition(side);
        inMailbox = layout.mailbox(1 - side);
        inRing = layout.ring(1 - side);
        inReadPosition = layout.readPosition(1 - side);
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
        claimedMailbox = bytes <= MOST_IN_MAILBOX && ownTurn == ownTurnAcknowledged;
        if (claimedMailbox) {
            return outMailbox + HEADER;
        }
        int next = after(written, bytes);
        if (next - writeLimit >= 0) {
            writeLimit = getAcquire(outReadPosition) + ringBytes;
            if (next - writeLimit >= 0) {
                return Link.NO_FRAME;
            }
        }
        if (isHeader(getAcquire(at(outRing, next)), next)) {
            setRelease(at(outRing, next), 0);
        }
        return at(outRing, written) + HEADER;
    }

    public void commit() {
        readSinceWriting = 0;
        chasing = false;
        int acknowledged = peerTurn >>> 1;
        if (claimedMailbox) {
            ownTurn ^= TURN;
            setRelease(outMailbox, ownTurn | acknowledged | (written & MAILBOX_POSITION) | claimedBytes);
        } else {
            setRelease(at(outRing, written), stamp(written) | ownTurn | acknowledged | claimedBytes);
            written = after(written, claimedBytes);
        }
    }

    private int stamp(int position) {
        return PRESENT | ((position >>> lapShift << Integer.bitCount(RING_LENGTH)) & LAP);
    }

    private boolean isHeader(int word, int position) {
        return (word & (PRESENT | LAP)) == stamp(position);
    }

    private static int after(int position, int frameBytes) {
        return frameBytes <= MOST_IN_MAILBOX ? position + SLOT : (position + HEADER + frameBytes + LINE - 1) & -LINE;
    }

    /** As {@link Link#peek()}. */
    public long peek() {
        int header = getAcquire(inMailbox);
        if ((header & TURN) == peerTurn || ((header ^ read) & MAILBOX_POSITION) != 0) {
            long frame = at(inRing, read);
            header = getAcquire(frame);
            if (!isHeader(header, read)) {
                if (chasing) {
                    fallBack();
                }
                return Link.NO_FRAME;
            }
            if ((header & TURN) == peerTurn) {
                peeked = header;
                return frame + HEADER;
            }
            header = getAcquire(inMailbox);
        }
        peeked = header;
        return inMailbox + HEADER;
    }

    /** A reader on the heels of a burst takes each line away while it is being written, so it lets the writer get ahead. */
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
        if (peeked >= 0) {
            peerTurn ^= TURN;
            return false;
        }
        read = after(read, frameBytes());
        chasing = ++readSinceWriting >= BURST;
        if (read - readPublished < ringBytes / 8) {
            return false;
        }
        readPublished = read;
        setRelease(inReadPosition, read);
        return true;
    }

    private long at(long ring, int position) {
        return ring + (position & (ringBytes - 1));
    }
}
