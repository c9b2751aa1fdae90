package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.Verdict;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One rank's part in a uniform agreement: every rank that returns from it has the same verdict, even one that dies just
 * afterwards, however many die meanwhile. The chair is the first rank that is not missing, and at each step it waits for
 * all others that are not.
 *
 * <pre>
 * to the chair   VOTE                        HELD            DONE
 * from it               EXCLUDE... PROPOSE          COMMIT          FORGET
 * </pre>
 *
 * <p>When the chair goes missing, all start again with the next. A chair that holds a proposal repeats it, and nobody
 * returns before all hold the same, so a verdict is never changed. A rank returns at COMMIT, but its engine plays on
 * until FORGET, since others may yet need it. A chair whose part of a split network is too small says NO_QUORUM in place of
 * COMMIT. Owner only, but for the wait.
 */
final class Ballot extends Operation {
    static final int VOTE = 0;
    static final int EXCLUDE = 1;
    static final int PROPOSE = 2;
    static final int HELD = 3;
    static final int COMMIT = 4;
    static final int DONE = 5;
    static final int FORGET = 6;
    static final int NO_QUORUM = 7;

    private static final int NOBODY = -1;

    private final long key;

    /** Those that have answered this chair's latest step. Votes may come before this rank knows that it is the chair. */
    private final Set<Peer> answered = new HashSet<>();

    private final BitSet excluded = new BitSet();
    private @Nullable Members voters;
    private @Nullable Verdict held;
    private long flags = -1;
    private int chair = NOBODY;
    private int awaitedVerb = VOTE;

    /** The chair has heard from, or given up, all ranks before this one. */
    private int awaitedRank;

    Ballot(Engine engine, long key) {
        super(engine);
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
        engine.waiter.await(this, false);
        conclude();
        return Objects.requireNonNull(held);
    }

    @Override
    void begin() {
        advance();
    }

    void onFrame(Peer from, int verb, int rank, long theirFlags) {
        Members members = voters;
        if (verb == awaitedVerb) {
            answered.add(from);
            flags &= verb == VOTE ? theirFlags : -1;
        } else if (members != null && members.rankOf(from) == chair && !from.isMissing()) {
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
            default -> throw new BadFrameException("it answered in an agreement that it chairs");
        }
    }

    /** Does whatever the frames and absences so far allow. */
    void advance() {
        Members members = voters;
        if (members == null) {
            return;
        }
        int first = Math.max(chair, 0);
        while (first != members.ownRank && isMissing(members.peer(first))) {
            first++;
        }
        GatunException ownDeath = members.peer(members.ownRank).death;
        if (ownDeath != null) {
            abandon(ownDeath);
            return;
        }
        if (first != chair) {
            chair = first;
            excluded.clear();
            greetChair(members);
        }
        while (voters != null && chair == members.ownRank && haveAllAnswered(members)) {
            lead(members);
        }
    }

    private void greetChair(Members members) {
        // After a loss, several more are watched at once, so that the ranks of a lost host do not time out one by one.
        int last = chair == members.ownRank ? members.size() - 1 : Math.min(2 * chair, members.ownRank - 1);
        for (int rank = chair; rank <= last; rank++) {
            if (rank != members.ownRank) {
                engine.casualties.inform(members.peer(rank));
            }
        }
        if (chair != members.ownRank) {
            send(members.peer(chair), VOTE, 0, flags);
        }
    }

    private boolean isMissing(Peer peer) {
        if (held == null && peer.isUnreachable()) {
            // Nobody can have returned yet, so it has not simply finished. It may be alive, and must not vote
            // elsewhere.
            engine.casualties.add(peer, "it could not be reached for an agreement", peer.mayOnlyBeCutOff());
        }
        return peer.isMissing();
    }

    private boolean haveAllAnswered(Members members) {
        for (; awaitedRank < members.size(); awaitedRank++) {
            if (awaitedRank != chair) {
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
                // The chair returns last, so that its closing never makes the others start again.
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
                engine.self() + " is cut off from too many ranks that may be alive, and may go on without it");
    }

    private void sendToAll(Members members, int verb, int rank, long value) {
        for (int to = chair + 1; to < members.size(); to++) {
            send(members.peer(to), verb, rank, value);
        }
    }

    private void send(Peer to, int verb, int rank, long value) {
        if (!to.isMissing()) {
            to.control(Frames.BALLOT, verb, rank, key, value);
        }
    }

    private void decide() {
        Verdict verdict = Objects.requireNonNull(held);
        if (verdict.failed().rankOf(engine.self()) != Group.ABSENT) {
            abandon(new GatunException(Kind.PEER, "the other ranks have given " + engine.self() + " up for dead"));
        } else if (!hasEnded()) {
            end();
        }
    }

    private void retire() {
        voters = null;
        engine.ballots().forget(key);
    }

    @Override
    void abandon(GatunException reason) {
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
