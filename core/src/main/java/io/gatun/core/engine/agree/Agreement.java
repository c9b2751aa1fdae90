package io.gatun.core.engine.agree;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.Verdict;
import io.gatun.core.engine.message.Members;
import io.gatun.core.engine.message.Messaging;
import io.gatun.core.engine.message.Peer;
import io.gatun.core.engine.progress.Operation;
import io.gatun.core.engine.wire.BadFrameException;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One rank's part in a uniform agreement: every rank that returns from it has the same verdict, even one that dies just
 * afterwards, however many die meanwhile. The coordinator is the first rank that is not missing, and at each step it waits for
 * all others that are not.
 *
 * <pre>
 * to it          VOTE                        HELD            DONE
 * from it               EXCLUDE... PROPOSE          COMMIT          FORGET
 * </pre>
 *
 * <p>When the coordinator goes missing, all start again with the next. A coordinator that holds a proposal repeats it, and nobody
 * returns before all hold the same, so a verdict is never changed. A rank returns at COMMIT, but its engine plays on
 * until FORGET, since others may yet need it. A coordinator whose part of a split network is too small says NO_QUORUM in place of
 * COMMIT. Owner only, but for the wait.
 */
final class Agreement extends Operation {
    static final int VOTE = 0;
    static final int EXCLUDE = 1;
    static final int PROPOSE = 2;
    static final int HELD = 3;
    static final int COMMIT = 4;
    static final int DONE = 5;
    static final int FORGET = 6;
    static final int NO_QUORUM = 7;

    private static final int NOBODY = -1;

    final long key;
    private final Agreements agreements;
    private final Messaging messaging;

    /** Those that have answered this coordinator's latest step. Votes may come before this rank knows that it is the coordinator. */
    private final Set<Peer> answered = new HashSet<>();

    private final BitSet excluded = new BitSet();
    private @Nullable Members voters;
    private @Nullable Verdict held;
    private long flags = -1;
    private int coordinator = NOBODY;
    private int awaitedVerb = VOTE;

    /** The coordinator has heard from, or given up, all ranks before this one. */
    private int awaitedRank;

    Agreement(Agreements agreements, long key) {
        super(agreements.messaging.progress);
        this.agreements = agreements;
        messaging = agreements.messaging;
        this.key = key;
    }

    /** Casts this rank's vote. */
    void join(Members members, long ownFlags) {
        voters = members;
        flags &= ownFlags;
        activate();
        begin();
    }

    /** Ignores interrupts, as collectives do. */
    Verdict awaitVerdict() {
        progress.waiter.await(this, false);
        conclude();
        return Objects.requireNonNull(held);
    }

    @Override
    public void begin() {
        advance();
    }

    void onFrame(Peer from, int verb, int rank, long theirFlags) {
        Members members = voters;
        if (verb == awaitedVerb) {
            answered.add(from);
            flags &= verb == VOTE ? theirFlags : -1;
        } else if (members != null && members.rankOf(from) == coordinator && !from.isMissing()) {
            follow(members, from, verb, rank, theirFlags);
        }
        advance();
    }

    private void follow(Members members, Peer from, int verb, int rank, long proposedFlags) {
        switch (verb) {
            case EXCLUDE -> {
                BadFrameException.require(rank >= 0 && rank < members.size(), "it excluded a rank that has no vote");
                excluded.set(rank);
            }
            case PROPOSE -> {
                held = new Verdict(
                        proposedFlags, members.group.include(excluded.stream().toArray()));
                send(from, HELD, 0, 0);
            }
            case COMMIT -> {
                BadFrameException.require(held != null, "it committed what it had not proposed");
                send(from, DONE, 0, 0);
                decide();
            }
            case FORGET -> {
                BadFrameException.require(hasEnded(), "it ended an agreement that it had not committed");
                retire();
            }
            case NO_QUORUM -> abandon(noQuorum());
            default -> throw new BadFrameException("it answered in an agreement that it coordinates");
        }
    }

    /** Does whatever the frames and absences so far allow. */
    void advance() {
        assert progress.isOwner();
        Members members = voters;
        if (members == null) {
            return;
        }
        int first = Math.max(coordinator, 0);
        while (first != members.ownRank && isMissing(members.peer(first))) {
            first++;
        }
        GatunException ownDeath = members.peer(members.ownRank).death;
        if (ownDeath != null) {
            abandon(ownDeath);
            return;
        }
        if (first != coordinator) {
            coordinator = first;
            excluded.clear();
            greetCoordinator(members);
        }
        while (voters != null && coordinator == members.ownRank && haveAllAnswered(members)) {
            lead(members);
        }
    }

    private void greetCoordinator(Members members) {
        // After a loss, several more are watched at once, so that the ranks of a lost host do not time out one by one.
        int last = coordinator == members.ownRank ? members.size() - 1 : Math.min(2 * coordinator, members.ownRank - 1);
        for (int rank = coordinator; rank <= last; rank++) {
            if (rank != members.ownRank) {
                messaging.failures.inform(members.peer(rank));
            }
        }
        if (coordinator != members.ownRank) {
            send(members.peer(coordinator), VOTE, 0, flags);
        }
    }

    private boolean isMissing(Peer peer) {
        if (held == null && peer.isUnreachable()) {
            // Nobody can have returned yet, so it has not simply finished. It may be alive, and must not vote
            // elsewhere.
            messaging.failures.add(peer, "it could not be reached for an agreement", peer.mayOnlyBeCutOff());
        }
        return peer.isMissing();
    }

    private boolean haveAllAnswered(Members members) {
        for (; awaitedRank < members.size(); awaitedRank++) {
            if (awaitedRank != coordinator) {
                Peer peer = members.peer(awaitedRank);
                if (!isMissing(peer) && !answered.contains(peer)) {
                    return false;
                }
            }
        }
        return true;
    }

    private void lead(Members members) {
        answered.clear();
        awaitedRank = 0;
        switch (awaitedVerb) {
            case VOTE -> {
                Verdict proposal = held != null ? held : new Verdict(flags, members.missing());
                held = proposal;
                Group failed = proposal.failed();
                for (int i = 0; i < failed.size(); i++) {
                    sendToAll(members, EXCLUDE, failed.translate(i, members.group), 0);
                }
                sendToAll(members, PROPOSE, 0, proposal.flags());
                awaitedVerb = HELD;
            }
            case HELD -> {
                if (hasQuorum(members)) {
                    sendToAll(members, COMMIT, 0, 0);
                    awaitedVerb = DONE;
                } else {
                    sendToAll(members, NO_QUORUM, 0, 0);
                    abandon(noQuorum());
                }
            }
            default -> {
                // The coordinator returns last, so that its closing never makes the others start again.
                sendToAll(members, FORGET, 0, 0);
                retire();
                decide();
            }
        }
    }

    /**
     * Whether those that are left outnumber those that may be going on elsewhere, or are as many and have the first rank of
     * them all. Two parts cannot both find that, whatever each knows of real deaths.
     */
    private boolean hasQuorum(Members members) {
        int lead = 0;
        int first = 0;
        for (int rank = 0; rank < members.size(); rank++) {
            Peer peer = members.peer(rank);
            boolean elsewhere = peer.death != null ? peer.mayLive : peer.isUnreachable() && peer.mayOnlyBeCutOff();
            int weight = elsewhere ? -1 : peer.isMissing() ? 0 : 1;
            lead += weight;
            first = first != 0 ? first : weight;
        }
        return lead > 0 || (lead == 0 && first > 0);
    }

    private GatunException noQuorum() {
        return new GatunException(
                Kind.PEER,
                messaging.self + " is cut off from too many ranks that may be alive, and may go on without it");
    }

    private void sendToAll(Members members, int verb, int rank, long value) {
        for (int to = coordinator + 1; to < members.size(); to++) {
            send(members.peer(to), verb, rank, value);
        }
    }

    private void send(Peer to, int verb, int rank, long value) {
        if (!to.isMissing()) {
            to.control(Agreements.STEP, verb, rank, key, value);
        }
    }

    private void decide() {
        Verdict verdict = Objects.requireNonNull(held);
        if (verdict.failed().rankOf(messaging.self) != Group.ABSENT) {
            abandon(new GatunException(Kind.PEER, "the other ranks have given " + messaging.self + " up for dead"));
        } else if (!hasEnded()) {
            end();
        }
    }

    private void retire() {
        voters = null;
        agreements.forget(key);
    }

    @Override
    public void abandon(GatunException reason) {
        retire();
        if (!hasEnded()) {
            fail(reason);
        }
    }

    @Override
    public String toString() {
        return "agreement";
    }
}
