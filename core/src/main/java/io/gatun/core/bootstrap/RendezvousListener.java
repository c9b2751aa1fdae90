package io.gatun.core.bootstrap;

import io.gatun.core.control.JoinInfo;
import io.gatun.core.control.Note;
import io.gatun.core.network.AuthListener;
import io.gatun.core.network.AuthSocket;
import io.gatun.core.support.Secrets;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;

/** Where rank 0 of an embedded job waits for the others. It listens only until all have come. */
final class RendezvousListener {

    /** How long a caller that has proved the secret may take to say who it is. A slow rank calls again. */
    private static final long JOIN_MILLIS = 2000;

    private static final int RANKS_NAMED = 32;

    private final JoinInfo info;
    private final SortedMap<Integer, AuthSocket> ranks = new TreeMap<>();
    private long deadline;

    private RendezvousListener(JoinInfo info, long deadline) {
        this.info = info;
        this.deadline = deadline;
    }

    /** Gives the job's id. Even if it fails, it adds the connections to those that came, in order of rank. */
    static long admitAll(JoinInfo info, HostAndPort endpoint, long deadline, List<AuthSocket> connections)
            throws IOException {
        RendezvousListener rendezvous = new RendezvousListener(info, deadline);
        try {
            if (info.size() > 1) {
                rendezvous.awaitRanks(endpoint);
            }
        } finally {
            connections.addAll(rendezvous.ranks.values());
        }
        long jobId = Secrets.newJobId();
        for (AuthSocket rank : connections) {
            rank.notes().send(new Note(Note.Kind.DONE, 0, 0, Long.toString(jobId)));
        }
        return jobId;
    }

    private void awaitRanks(HostAndPort endpoint) throws IOException {
        try (AuthListener listener = new AuthListener(info.secret(), info.size())) {
            listener.listen(endpoint.forListening());
            while (ranks.size() < info.size() - 1) {
                AuthSocket caller = listener.next(deadline - System.nanoTime());
                if (caller == null) {
                    throw new IOException(missing() + listener.lastRefusal());
                }
                try {
                    admit(caller);
                } catch (IOException e) {
                    String reason = String.valueOf(e.getMessage());
                    listener.noteRefusal(caller, reason);
                    caller.close();
                }
            }
        }
    }

    private void admit(AuthSocket caller) throws IOException {
        caller.waitAtMost(JOIN_MILLIS);
        Note join = caller.notes().receive();
        int rank = join.rank();
        if (join.number() != info.size() || rank < 1 || rank >= info.size()) {
            throw refuse(
                    caller,
                    "it is rank %d of %d, but rank 0's job has %d ranks".formatted(rank, join.number(), info.size()));
        }
        // A rank that was restarted takes the place of its dead self.
        AuthSocket earlier = ranks.get(rank);
        if (earlier != null && isWaiting(earlier)) {
            throw refuse(caller, "another process has already joined as rank " + rank);
        }
        CloseHelper.close(ranks.put(rank, caller));
        // The first to run out of patience must hear who is missing.
        long theirs = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(Long.parseLong(join.text()));
        deadline += Math.min(0, theirs - deadline);
    }

    private static IOException refuse(AuthSocket caller, String reason) {
        caller.notes().sendIfOpen(EmbeddedBootstrap.refusal(reason));
        return new IOException(reason);
    }

    /** Whether a rank that waits for the others, and so has nothing to say, is still there. */
    private static boolean isWaiting(AuthSocket rank) {
        try {
            rank.waitAtMost(1);
            rank.notes().receive(0);
            return false;
        } catch (IOException e) {
            return e instanceof SocketTimeoutException;
        }
    }

    private String missing() {
        StringJoiner names = new StringJoiner(", ");
        int count = 0;
        for (int rank = 1; rank < info.size(); rank++) {
            if (!ranks.containsKey(rank) && count++ < RANKS_NAMED) {
                names.add(Integer.toString(rank));
            }
        }
        String more = count > RANKS_NAMED ? " and " + (count - RANKS_NAMED) + " more" : "";
        return (count == 1 ? "rank " : "ranks ") + names + more + " did not come in time (GATUN_START_TIMEOUT)";
    }
}
