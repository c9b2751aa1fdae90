package io.gatun.collectives;

import io.gatun.collectives.internal.Inbox;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out when ranks make calls that do not agree, at no cost in messages while they do.
 *
 * <p>Data carries a stamp: the brief {@link Signature} of its call, and a hash of all calls so far. Data with another
 * stamp never counts, so after a mismatch some rank either sees such data or waits in vain, in that call or a later one.
 * A rank that has waited a second sends its last signatures to the rank it waits for and to its two neighbours. Whoever
 * finds a difference revokes the collectives' channel with a description, which every rank then throws.
 *
 * <p>Elements may differ legally, so they are no part of the stamp. A label is the stamp with the {@link Elements} of the
 * data in its highest bits.
 */
final class Signatures implements Inbox.Handler {
    private static final long SECOND = 1_000_000_000;
    private static final long LONGEST_PAUSE = 16 * SECOND;

    private static final int STAMP_BITS = Integer.SIZE - 1 - Elements.BITS;
    private static final int STAMP_MASK = (1 << STAMP_BITS) - 1;

    private static final int REMEMBERED = 64;
    private static final int TOLD = 16;

    // A call is remembered and told as three longs; a note is the number of calls made and then the last of them.
    private static final int WORD = 0;
    private static final int BYTES = 1;
    private static final int HASH = 2;
    private static final int FIELDS = 3;
    private static final int NOTE_LONGS = 1 + TOLD * FIELDS;

    private final Channel main;
    private final Channel notes;
    private final long[] history = new long[REMEMBERED * FIELDS];

    /** A field, because the channel holds it weakly. */
    @SuppressWarnings("FieldCanBeLocal")
    private final Inbox noteReader;

    // Of a pooled call: the elements that this rank has sent or been sent, and those of its receive buffer.
    private boolean pooled;
    private int carried;
    private int expectedElement;

    private long calls;
    private long hash;
    private int stamp;
    private long stalledCall;
    private long nextNote;

    /** A rank that sent data whose stamp differs only in the hash. */
    private int suspect = Channel.NO_RANK;

    Signatures(Channels channels) {
        main = channels.main;
        notes = channels.open(0, main.group());
        noteReader = new Inbox(notes, 0, this);
        notes.onArrival(noteReader);
    }

    /** Begins a call, and returns its {@link #label} for a pooled one. The elements are those of its two buffers. */
    int enter(long word, long bytes, boolean pooled, int sentElement, int expectedElement) {
        this.pooled = pooled;
        this.expectedElement = expectedElement;
        carried = sentElement;
        long mixed = ((hash ^ word) * 0x9e37_79b9_7f4a_7c15L + bytes + 1) * 0xbf58_476d_1ce4_e5b9L;
        hash = mixed ^ mixed >>> 32;
        stamp = (int) ((mixed >>> (Long.SIZE - STAMP_BITS) & ~Signature.BRIEF_MASK) | (word & Signature.BRIEF_MASK));
        int entry = entry(++calls);
        history[entry + WORD] = word;
        history[entry + BYTES] = bytes;
        history[entry + HASH] = hash;
        return stamp | sentElement << STAMP_BITS;
    }

    private static int entry(long call) {
        return (int) (call & (REMEMBERED - 1)) * FIELDS;
    }

    int stamp() {
        return stamp;
    }

    /** The label of data whose blocks have these elements. */
    int label(int element) {
        return stamp | (pooled ? carried : element) << STAMP_BITS;
    }

    boolean hasStamp(int label) {
        return (label & STAMP_MASK) == stamp;
    }

    /** Throws if data with this label does not suit the call, or a block that has these elements. */
    void take(int peer, int label, int element) {
        int sent = label >>> STAMP_BITS;
        if (!pooled) {
            checkElements(peer, sent, element);
        } else if (sent != carried) {
            checkElements(peer, sent, expectedElement);
            carried = Elements.join(carried, sent);
        }
    }

    void checkElements(int peer, int sent, int expected) {
        if (!Elements.match(sent, expected)) {
            throw mismatch("rank %d sent %s, but rank %d expects %s"
                    .formatted(peer, Elements.name(sent), main.rank(), Elements.name(expected)));
        }
    }

    /** Judges data from a rank that is not what this call expects. Throws if it shows what differs. */
    void disagree(int peer, int theirStamp, long sent, long expected) {
        long word = history[entry(calls) + WORD];
        long theirs = (word & ~Signature.BRIEF_MASK) | (theirStamp & Signature.BRIEF_MASK);
        if (theirs != word) {
            throw mismatch(Signature.difference(main.rank(), word, 0, peer, theirs, 0));
        }
        if (sent != expected) {
            throw wrongLength(peer, sent, expected);
        }
        suspect = peer;
    }

    GatunException wrongLength(int peer, long sent, long expected) {
        long word = history[entry(calls) + WORD];
        // On a node, a root also reads the lengths of its receivers.
        boolean mayBeShort = sent < expected || Signature.root(word) == main.rank();
        return mismatch(
                "rank %d sent %d bytes, but rank %d expects %d bytes".formatted(peer, sent, main.rank(), expected)
                        + (mayBeShort ? Signature.remedyForShort(word) : ""));
    }

    static GatunException mismatch(String difference) {
        return new GatunException(Kind.MISMATCH, "the ranks' calls do not agree: " + difference);
    }

    /** Throws what is known about a mismatch that the other rank will not explain. */
    void throwSuspicion() {
        if (suspect != Channel.NO_RANK) {
            throw mismatch(
                    "ranks %d and %d differ in the size or datatype of this collective, or differed in an earlier one"
                            .formatted(main.rank(), suspect));
        }
    }

    /** Whether the running call has waited long enough to {@link #tell} others, for the first time or again. */
    boolean isTimeToTell(long waitedNanos) {
        if (stalledCall != calls) {
            stalledCall = calls;
            nextNote = SECOND;
        }
        if (waitedNanos < nextNote) {
            return false;
        }
        if (nextNote > SECOND) {
            throwSuspicion();
        }
        nextNote = waitedNanos + Math.min(waitedNanos, LONGEST_PAUSE);
        return true;
    }

    void tell(int awaited) {
        long[] note = new long[NOTE_LONGS];
        note[0] = calls;
        for (int age = 0; age < TOLD; age++) {
            System.arraycopy(history, entry(calls - age), note, 1 + age * FIELDS, FIELDS);
        }
        int below = Math.floorMod(main.rank() - 1, main.size());
        int above = (main.rank() + 1) % main.size();
        for (int rank : IntStream.of(below, above, awaited).distinct().toArray()) {
            // Nobody asks how it went: a rank that has left needs no note.
            Request _ = notes.startSend(
                    MemorySegment.ofArray(note), 0, NOTE_LONGS, Datatype.LONG, rank, 0, SendMode.STANDARD);
        }
    }

    /** Takes another rank's note. */
    @Override
    public void handle(int peer, int tag, byte[] note) {
        String difference = compare(peer, MemorySegment.ofArray(note).toArray(ValueLayout.JAVA_LONG_UNALIGNED));
        if (difference != null) {
            main.revoke(Kind.MISMATCH, String.valueOf(mismatch(difference).getMessage()));
        }
    }

    /** The first difference among the calls that both ranks remember. */
    private @Nullable String compare(int peer, long[] note) {
        long first = Math.max(1, Math.max(note[0] - TOLD, calls - REMEMBERED) + 1);
        for (long call = first; call <= Math.min(calls, note[0]); call++) {
            int ours = entry(call);
            int theirs = 1 + (int) (note[0] - call) * FIELDS;
            long word = history[ours + WORD];
            long bytes = history[ours + BYTES];
            if (word != note[theirs + WORD] || bytes != note[theirs + BYTES]) {
                return Signature.difference(main.rank(), word, bytes, peer, note[theirs + WORD], note[theirs + BYTES])
                        + " (collective " + call + ")";
            }
            if (history[ours + HASH] != note[theirs + HASH]) {
                return "ranks %d and %d differed before collective %d".formatted(main.rank(), peer, call);
            }
        }
        return null;
    }
}
