package io.gatun.collectives;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;

/**
 * Lets buffers be longer than the root's, under {@link Collectives#LENIENT}. The algorithm depends on the length, so the
 * root broadcasts that first.
 */
final class ShortBroadcast {
    private final MemorySegment length = MemorySegment.ofArray(new long[1]);
    private final Call announcement;

    ShortBroadcast(Call announcement) {
        this.announcement = announcement;
    }

    /** The broadcast that tells all ranks the length of this one. */
    Call announce(Call broadcast) {
        announcement.reset(Collective.BROADCAST);
        announcement.root = broadcast.root;
        announcement.bytes = Long.BYTES;
        length.set(JAVA_LONG, 0, broadcast.data().bytes());
        if (!broadcast.data().isAbsent()) {
            announcement.data().set(length, 0, 1, Datatype.LONG, 1);
        }
        return announcement;
    }

    /** Cuts a call to the announced length. A buffer that is too short stays as it is, and is a mismatch. */
    void shorten(Call broadcast) {
        long sent = length.get(JAVA_LONG, 0);
        if (sent < broadcast.receive.bytes()) {
            broadcast.receive.shortenTo(sent);
            broadcast.bytes = Math.min(broadcast.bytes, sent);
        }
    }
}
