package io.gatun.core.bootstrap;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A rank that our launcher started. It talks to the launcher's part on this host over an abstract Unix socket. */
public final class LauncherBootstrap implements Bootstrap {
    private final Invitation invitation;
    private final LocalSocket socket;
    private final long jobId;
    private volatile @Nullable Suspicions suspicions;
    private boolean closed;

    LauncherBootstrap(Invitation invitation) {
        this.invitation = invitation;
        socket = connect(invitation);
        try {
            jobId = Long.parseLong(ask(new Note(Note.Kind.JOIN, rank())).text());
        } catch (RuntimeException e) {
            socket.close();
            throw e;
        }
    }

    /** Asks the launcher over a connection of its own, so from any thread, and whether the rank has joined or not. */
    public static Note askOnce(Invitation invitation, Note request) {
        try (LocalSocket socket = connect(invitation)) {
            return socket.wire().ask(request);
        } catch (IOException e) {
            throw unreachable(invitation, e);
        }
    }

    /** One more connection to the launcher, which the caller closes. Any thread. */
    public LocalSocket newConnection() {
        return connect(invitation);
    }

    /** The caller must answer them, and close the result. Any thread. */
    public Questions questions() {
        return new Questions(rank(), newConnection(), Objects.requireNonNull(suspicions));
    }

    /** They come with the {@link #questions()}. */
    @Override
    public void reportLosses(Suspicions listener) {
        suspicions = listener;
    }

    private static LocalSocket connect(Invitation invitation) {
        try {
            LocalSocket socket = LocalSocket.connect(invitation.rendezvous().substring(1));
            try {
                socket.wire().send(new Note(Note.Kind.HELLO, invitation.rank(), 0, invitation.secretBytes()));
                return socket;
            } catch (IOException e) {
                socket.close();
                throw e;
            }
        } catch (IOException e) {
            throw unreachable(invitation, e);
        }
    }

    private static GatunException unreachable(Invitation invitation, IOException cause) {
        return new GatunException(
                Kind.STARTUP,
                "rank %d cannot reach the launcher that started it, which has ended or is in another network namespace: %s"
                        .formatted(invitation.rank(), cause.getMessage()),
                cause);
    }

    private Note ask(Note request) {
        try {
            return socket.wire().ask(request);
        } catch (IOException e) {
            throw unreachable(invitation, e);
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
        return ask(new Note(Note.Kind.GATHER, rank(), 0, mine)).texts();
    }

    @Override
    public void abort(int status, String reason) {
        askOnce(invitation, new Note(Note.Kind.ABORT, rank(), status, reason));
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            try (socket) {
                ask(new Note(Note.Kind.LEAVE, rank()));
            }
        }
    }
}
