package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import org.jspecify.annotations.Nullable;

/** Why a context has been revoked. All its ranks hear of it, even if the one that began to tell them dies. Owner only. */
@SuppressWarnings("EnumOrdinal") // Both ends have agreed on a protocol version.
final class Revocation {
    private final Engine engine;
    private final Context context;
    private final Kind kind;
    private final String reason;

    /** The rank that this one counts on to tell the others. */
    private @Nullable Peer teller;

    private Revocation(Engine engine, Context context, Kind kind, String reason, @Nullable Peer teller) {
        this.engine = engine;
        this.context = context;
        this.kind = kind;
        this.reason = reason;
        this.teller = teller;
    }

    static void begin(Engine engine, Context context, Kind kind, String reason) {
        if (context.refusal == null) {
            Revocation revocation = new Revocation(engine, context, kind, reason, null);
            revocation.tellAll();
            revocation.apply();
            engine.noteEvent();
        }
    }

    static void onFrame(Engine engine, Peer from, TextFrame frame) {
        BadFrameException.require(
                frame.number >= 0 && frame.number < Kind.values().length, "a revocation has an unknown kind");
        Context context = engine.contexts.get(frame.subject);
        if (context.refusal == null) {
            Revocation revocation = new Revocation(engine, context, Kind.values()[frame.number], frame.text, from);
            revocation.apply();
            revocation.takeOverFromDead();
        }
    }

    private void apply() {
        context.revocation = this;
        context.refuse(new GatunException(kind, kind == Kind.REVOKED ? engine.casualties.withFirst(reason) : reason));
        for (Peer peer : engine.peers.all()) {
            if (peer.backlog != null) {
                peer.backlog.failRevoked();
            }
        }
    }

    private void tellAll() {
        for (Group group : context.groups.stream().distinct().toList()) {
            for (ProcessId member : group.members()) {
                if (!member.equals(engine.self())) {
                    tell(engine.peers.get(member));
                }
            }
        }
    }

    void tell(Peer peer) {
        engine.casualties.inform(peer);
        if (peer.absence == null) {
            new TextFrame(Frames.REVOKE, context.id, kind.ordinal(), reason).sendTo(peer);
        }
    }

    /** Tells all ranks again if the one that this rank heard it from has died, perhaps before the others heard. */
    void takeOverFromDead() {
        if (teller != null && teller.death != null && context.opened) {
            teller = null;
            tellAll();
        }
    }
}
