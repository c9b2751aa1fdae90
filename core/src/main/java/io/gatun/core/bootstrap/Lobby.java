package io.gatun.core.bootstrap;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Where rank 0 of an embedded job waits for the others. It listens only until all have come, and starts no thread. */
final class Lobby {
    /** How long a caller that says nothing, such as a health check, holds up the next. A slow rank calls again. */
    private static final Duration INTRODUCTION = Duration.ofSeconds(2);

    private static final int RANKS_NAMED = 32;

    private final Invitation invitation;
    private final SortedMap<Integer, Guest> guests = new TreeMap<>();
    private long deadline;
    private String lastRefusal = "";

    Lobby(Invitation invitation, long deadline) {
        this.invitation = invitation;
        this.deadline = deadline;
    }

    /** The connections to ranks 1 and up, in order. They are the caller's to close. */
    List<Guest> fill(HostAndPort endpoint) throws IOException {
        // A channel's socket, because its waits can be interrupted.
        try (ServerSocketChannel channel = ServerSocketChannel.open()) {
            ServerSocket listener = channel.socket();
            listener.setReuseAddress(true);
            listener.bind(endpoint.forListening(), invitation.size() + 64);
            while (guests.size() < invitation.size() - 1) {
                admit(accept(listener));
            }
            return List.copyOf(guests.values());
        } catch (IOException e) {
            for (Guest guest : guests.values()) {
                try (guest) {
                    e.addSuppressed(guest.refuse(String.valueOf(e.getMessage())));
                }
            }
            throw e;
        }
    }

    private Socket accept(ServerSocket listener) throws IOException {
        long millis = EmbeddedBootstrap.millisUntil(deadline);
        if (millis > 0) {
            try {
                listener.setSoTimeout((int) Math.min(millis, Integer.MAX_VALUE));
                return listener.accept();
            } catch (SocketTimeoutException e) {
                throw new IOException(missing(), e);
            }
        }
        throw new IOException(missing());
    }

    private void admit(Socket socket) throws IOException {
        try {
            Guest guest = new Guest(socket);
            Guest.Claim claim = guest.admit(invitation, INTRODUCTION);
            if (claim.size() != invitation.size() || claim.rank() < 1 || claim.rank() >= claim.size()) {
                throw guest.refuse("it is rank %d of %d, but rank 0's job has %d ranks"
                        .formatted(claim.rank(), claim.size(), invitation.size()));
            }
            // A rank that was restarted takes the place of its dead self.
            Guest earlier = guests.get(claim.rank());
            if (earlier != null && earlier.isWaiting()) {
                throw guest.refuse("another process has already joined as rank " + claim.rank());
            } else if (earlier != null) {
                earlier.close();
            }
            guests.put(claim.rank(), guest);
            // The first to run out of patience must hear who is missing.
            long theirs = System.nanoTime()
                    + Duration.ofMillis(claim.patienceMillis()).toNanos();
            deadline += Math.min(0, theirs - deadline);
        } catch (IOException e) {
            lastRefusal = "; a caller from " + socket.getInetAddress().getHostAddress() + " was turned away: "
                    + e.getMessage();
            socket.close();
        }
    }

    private String missing() {
        StringJoiner names = new StringJoiner(", ");
        int count = 0;
        for (int rank = 1; rank < invitation.size(); rank++) {
            if (!guests.containsKey(rank) && count++ < RANKS_NAMED) {
                names.add(Integer.toString(rank));
            }
        }
        String more = count > RANKS_NAMED ? " and " + (count - RANKS_NAMED) + " more" : "";
        return (count == 1 ? "rank " : "ranks ") + names + more + " did not come in time (GATUN_START_TIMEOUT)"
                + lastRefusal;
    }
}
