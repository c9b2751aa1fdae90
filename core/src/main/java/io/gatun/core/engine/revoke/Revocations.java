package io.gatun.core.engine.revoke;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import io.gatun.core.engine.message.Connection;
import io.gatun.core.engine.message.Context;
import io.gatun.core.engine.message.Messaging;
import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.message.Protocol;
import io.gatun.core.engine.message.TextFrame;
import io.gatun.core.engine.wire.BadFrameException;
import org.jspecify.annotations.Nullable;

/** Revokes contexts. All their ranks hear of it, even if the one that began to tell them dies. Owner only. */
@SuppressWarnings("EnumOrdinal") // Both ends have agreed on a protocol version.
public final class Revocations implements Protocol {
    /** A {@link TextFrame}: the context, and the kind and text of the failure. */
    private static final int REVOKE = -17;

    private final Messaging messaging;

    public Revocations(Messaging messaging) {
        this.messaging = messaging;
    }

    public void revoke(Context context, Kind kind, String reason) {
        if (context.refusal == null) {
            TextFrame notice = new TextFrame(REVOKE, context.id, kind.ordinal(), reason);
            tellAll(context, notice);
            apply(context, notice, null);
        }
    }

    @Override
    public int[] frameKinds() {
        return new int[] {REVOKE};
    }

    @Override
    public boolean onFrame(Connection from, int kind, long frame, int length) {
        TextFrame notice = TextFrame.read(from.link, frame, length);
        BadFrameException.require(
                notice.number() >= 0 && notice.number() < Kind.values().length, "a revocation has an unknown kind");
        Context context = messaging.contexts.get(notice.subject());
        if (context.refusal == null) {
            apply(context, notice, from.peer);
            onOpen(context);
        }
        return true;
    }

    private void apply(Context context, TextFrame notice, @Nullable Peer teller) {
        assert messaging.progress.isOwner();
        Kind kind = Kind.values()[notice.number()];
        context.revocation = notice;
        context.revokedBy = teller;
        context.refuse(new GatunException(
                kind, kind == Kind.REVOKED ? messaging.failures.withFirst(notice.text()) : notice.text()));
        messaging.peers.failRevokedBacklogs();
        messaging.progress.noteEvent();
    }

    private void tellAll(Context context, TextFrame notice) {
        for (Group group : context.groups.stream().distinct().toList()) {
            for (ProcessId member : group.members()) {
                if (!member.equals(messaging.self)) {
                    messaging.failures.tell(messaging.peers.get(member), notice);
                }
            }
        }
    }

    /** Tells all ranks again if the one that this rank heard it from has died, perhaps before the others heard. */
    @Override
    public void onOpen(Context context) {
        Peer teller = context.revokedBy;
        if (teller != null && teller.death != null && context.revocation != null && context.opened) {
            context.revokedBy = null;
            tellAll(context, context.revocation);
        }
    }

    @Override
    public void onDeath(Peer peer) {
        messaging.contexts.all().forEach(this::onOpen);
    }
}
