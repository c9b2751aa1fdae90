package io.gatun.core.bootstrap;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.support.Daemons;
import io.gatun.core.support.Secrets;
import java.io.IOException;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A rank that no launcher started. The ranks, which may start in any order, meet at a TCP port of rank 0. */
final class EmbeddedBootstrap implements Bootstrap {
    private static final long LONGEST_PAUSE_MILLIS = 200;
    private static final int CONNECT_MILLIS = 5000;
    /** How much longer than its own deadline a guest waits for rank 0 to say who is missing. */
    private static final long VERDICT_MILLIS = 5000;

    private final Invitation invitation;
    /** At rank 0 the connections to all others, and elsewhere the one to rank 0. */
    private final List<Guest> connections = new ArrayList<>();

    private long jobId;
    private volatile boolean running;

    private EmbeddedBootstrap(Invitation invitation) {
        this.invitation = invitation;
    }

    static Bootstrap join(Invitation invitation, Duration timeout) {
        HostAndPort endpoint = HostAndPort.parse(Invitation.RENDEZVOUS.variable(), invitation.rendezvous());
        long deadline = System.nanoTime() + timeout.toNanos();
        EmbeddedBootstrap bootstrap = new EmbeddedBootstrap(invitation);
        try {
            if (invitation.rank() == 0) {
                bootstrap.host(endpoint, deadline);
            } else {
                bootstrap.visit(endpoint, deadline);
            }
            for (Guest connection : bootstrap.connections) {
                connection.waitAtMost(timeout.toMillis());
            }
            return bootstrap;
        } catch (IOException e) {
            throw bootstrap.failure(e);
        }
    }

    static long millisUntil(long deadline) {
        return TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime());
    }

    private void host(HostAndPort endpoint, long deadline) throws IOException {
        jobId = Secrets.newJobId();
        if (size() > 1) {
            connections.addAll(new Lobby(invitation, deadline).fill(endpoint));
        }
        for (Guest guest : connections) {
            guest.wire.send(new Note(Note.Kind.DONE, 0, 0, Long.toString(jobId)));
        }
    }

    /** Calls until rank 0 answers, and again if it is restarted before the job is complete. */
    private void visit(HostAndPort endpoint, long deadline) throws IOException {
        Note answer = null;
        for (long pause = 1; answer == null; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            try {
                answer = call(endpoint, deadline);
            } catch (IOException e) {
                if (millisUntil(deadline) <= pause || Thread.currentThread().isInterrupted()) {
                    throw new IOException("rank 0 did not come in time (GATUN_START_TIMEOUT): " + e, e);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
            }
        }
        jobId = Long.parseLong(accepted(answer).text());
    }

    private Note call(HostAndPort endpoint, long deadline) throws IOException {
        // A channel's socket, because its waits can be interrupted.
        Socket socket = SocketChannel.open().socket();
        try {
            socket.setReuseAddress(true);
            socket.connect(endpoint.resolve(), Math.clamp(millisUntil(deadline), 1, CONNECT_MILLIS));
            if (socket.getLocalSocketAddress().equals(socket.getRemoteSocketAddress())) {
                throw new IOException("nothing listens, and the kernel connected the socket to itself");
            }
            Guest connection = new Guest(socket);
            connection.waitAtMost(millisUntil(deadline) + VERDICT_MILLIS);
            Note answer = connection.introduce(invitation, deadline);
            if (answer.kind() != Note.Kind.REFUSED) {
                answer = connection.wire.receive();
            }
            connections.add(connection);
            return answer;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    @Override
    public int rank() {
        return invitation.rank();
    }

    @Override
    public int size() {
        return invitation.size();
    }

    @Override
    public long jobId() {
        return jobId;
    }

    @Override
    public byte[] secret() {
        return invitation.secretBytes();
    }

    @Override
    public List<String> allGather(String mine) {
        try {
            if (rank() == 0) {
                return collect(mine);
            }
            Wire host = connections.getFirst().wire;
            host.send(new Note(Note.Kind.GATHER, rank(), 0, mine));
            return accepted(host.receive()).texts();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private List<String> collect(String mine) throws IOException {
        List<String> all = new ArrayList<>(List.of(mine));
        for (Guest guest : connections) {
            try {
                all.add(guest.wire.receive().text());
            } catch (IOException e) {
                String reason = "rank " + all.size() + " failed while the job was starting: " + e.getMessage();
                connections.forEach(other -> e.addSuppressed(other.refuse(reason)));
                throw new IOException(reason, e);
            }
        }
        Note answer = Note.ofTexts(Note.Kind.GATHERED, Note.ALL, all);
        for (Guest guest : connections) {
            guest.wire.send(answer);
        }
        return all;
    }

    private static Note accepted(Note answer) throws IOException {
        if (answer.kind() == Note.Kind.REFUSED) {
            throw new IOException(answer.text());
        }
        return answer;
    }

    private GatunException failure(IOException cause) {
        close();
        boolean interrupted = Thread.currentThread().isInterrupted();
        return new GatunException(
                interrupted ? Kind.INTERRUPTED : Kind.STARTUP,
                "cannot join as " + invitation + ": " + (interrupted ? "interrupted" : cause.getMessage()),
                cause);
    }

    /** Rank 0 watches the others, and they watch it. Once it has gone they watch each other. */
    @Override
    public void reportLosses(Suspicions suspicions) {
        running = true;
        for (int i = 0; i < connections.size(); i++) {
            Guest connection = connections.get(i);
            int other = rank() == 0 ? i + 1 : 0;
            Daemons.keep("gatun-vigil-" + other, () -> {
                if (!connection.awaitFarewell() && running) {
                    suspicions.suspect(other);
                }
                if (other == 0 && running) {
                    suspicions.keepWatch();
                }
            });
        }
    }

    /** There is nobody to ask. The other ranks get an exception when they need this one. */
    @Override
    public void abort(int status, String reason) {
        running = false;
        close();
    }

    @Override
    public void close() {
        if (running) {
            running = false;
            Daemons.runApart("gatun-farewell", () -> connections.forEach(Guest::sayFarewell));
        }
        connections.forEach(Guest::close);
    }
}
