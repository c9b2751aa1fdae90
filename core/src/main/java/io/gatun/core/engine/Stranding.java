package io.gatun.core.engine;

import io.gatun.core.GatunException;
import org.jspecify.annotations.Nullable;

/**
 * Ends the waits that hide a failed receive from any rank. The death that ended it has ended its like in other ranks, so
 * the messages that were meant for them find no match, and a program that waits for those never gets to revoke. A transfer
 * is stranded if it was begun before the program saw such a failure. A context has this from its first. Owner only.
 */
final class Stranding {
    private final GatunException death;
    private int wildcardsFailed;
    private boolean outOfPatience;

    Stranding(GatunException death) {
        this.death = death;
    }

    void noteFailedWildcard() {
        wildcardsFailed++;
    }

    /** Why to give up a transfer that has been waited for in vain, if it is stranded. */
    @Nullable
    GatunException onStall(Transfer awaited) {
        if (!isStranded(awaited)) {
            return null;
        }
        outOfPatience = true;
        return death;
    }

    /** Only the first is waited for, or a wait for many would stall for each. Any thread, since it is a hint. */
    boolean isOverdue(Transfer transfer) {
        return outOfPatience && isStranded(transfer);
    }

    private boolean isStranded(Transfer transfer) {
        return transfer.wildcardsSeenBefore != wildcardsFailed && !transfer.hasParent();
    }
}
