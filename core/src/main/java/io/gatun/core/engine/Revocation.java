package io.gatun.core.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.transport.Link;
import java.lang.foreign.MemorySegment;

/** The frame that tells a peer that a context has been revoked, and why. A long reason is cut to fit one frame. */
final class Revocation implements Outgoing {
    private static final int KIND = Frames.PAYLOAD;
    private static final int REASON = KIND + Integer.BYTES;

    private final Chain.Node<Outgoing> queued = new Chain.Node<>(this);
    private final long context;
    private final Kind kind;
    private final byte[] reason;

    private Revocation(long context, Kind kind, String reason) {
        this.context = context;
        this.kind = kind;
        this.reason = reason.getBytes(UTF_8);
    }

    static void send(Members to, long context, Kind kind, String reason) {
        for (int rank = 0; rank < to.size(); rank++) {
            Peer peer = to.peer(rank);
            if (rank != to.ownRank) {
                peer.watch();
                if (peer.absence == null) {
                    peer.outbox.add(new Revocation(context, kind, reason).queued);
                }
            }
        }
    }

    @SuppressWarnings("EnumOrdinal") // Both ends have agreed on a protocol version.
    static GatunException read(long frame, int length) {
        BadFrameException.require(length >= REASON, "a revocation is too short");
        int kind = Frames.getInt(frame + KIND);
        BadFrameException.require(kind >= 0 && kind < Kind.values().length, "a revocation has an unknown kind");
        byte[] reason = RawMemory.ALL.asSlice(frame + REASON, length - REASON).toArray(JAVA_BYTE);
        return new GatunException(Kind.values()[kind], new String(reason, UTF_8));
    }

    @Override
    @SuppressWarnings("EnumOrdinal") // As above.
    public boolean emit(Link link) {
        int length = Math.min(reason.length, link.maxFrameBytes() - REASON);
        long frame = link.claim(REASON + length);
        if (frame == Link.NO_FRAME) {
            return false;
        }
        Frames.putInt(frame, Frames.REVOKE);
        Frames.putLong(frame + Frames.CONTEXT, context);
        Frames.putInt(frame + KIND, kind.ordinal());
        MemorySegment.copy(reason, 0, RawMemory.ALL, JAVA_BYTE, frame + REASON, length);
        link.commit();
        queued.remove();
        return true;
    }

    @Override
    public void undeliverable(GatunException failure) {
        queued.remove();
    }
}
