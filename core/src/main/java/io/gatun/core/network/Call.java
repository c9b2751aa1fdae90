package io.gatun.core.network;

import io.gatun.bindings.linux.Errno;
import io.gatun.bindings.linux.TcpSocket;
import io.gatun.core.network.Handshake.Refusal;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A socket with its end of a handshake. */
final class Call implements AutoCloseable {
    private final Switchboard board;
    private final TcpSocket socket;
    private final Handshake handshake;
    private final Pulse pulse;
    private final long startedAt;
    private final ByteBuffer arrived = ByteBuffer.allocate(Handshake.HELLO_BYTES);
    private boolean hungUp;
    private boolean closedByPeer;
    private long error;

    Call(Switchboard board, TcpSocket socket, Handshake handshake, int timeoutSeconds, long now) {
        this.board = board;
        this.socket = socket;
        this.handshake = handshake;
        this.pulse = new Pulse(socket, timeoutSeconds, now);
        this.startedAt = now;
        socket.sendWithoutDelay();
    }

    TcpSocket socket() {
        return socket;
    }

    Handshake handshake() {
        return handshake;
    }

    Pulse pulse() {
        return pulse;
    }

    long startedAt() {
        return startedAt;
    }

    /** Whether a refusal came from the socket's end, and not from anything that was said. */
    boolean hungUp() {
        return hungUp;
    }

    /** The next message once all of it is here, else null. Never reads past it. */
    @Nullable
    ByteBuffer read(int bytes, boolean hasPreamble) throws Refusal {
        long result = socket.receive(arrived.limit(bytes));
        if (result <= 0 && result != -Errno.EAGAIN) {
            throw hangUp(result);
        }
        if (hasPreamble && arrived.position() >= Handshake.PREAMBLE_BYTES) {
            Handshake.checkPreamble(arrived);
        }
        if (arrived.hasRemaining()) {
            return null;
        }
        ByteBuffer message = ByteBuffer.allocate(bytes).put(arrived.flip()).flip();
        arrived.clear();
        return message;
    }

    /** A whole handshake fits in the smallest socket buffer, so a short write is a failure. */
    void write(ByteBuffer message) throws Refusal {
        long result = socket.send(message);
        if (result != message.remaining()) {
            throw hangUp(Math.min(result, 0));
        }
    }

    /** Takes note of the 0 or {@code -errno} with which a transfer ended, and explains it. */
    String ending(long result) {
        if (result == 0 || result == -Errno.ECONNRESET || result == -Errno.EPIPE) {
            closedByPeer = true;
            return "its connection ended";
        }
        error = result;
        return result == -TcpSocket.ETIMEDOUT ? pulse.silence() : Errno.describe((int) -result);
    }

    /** A socket reports an error once, and after that only a plain end. */
    boolean wasClosedByPeer() {
        return closedByPeer && error == 0;
    }

    boolean wasRefused() {
        return error == -Errno.ECONNREFUSED;
    }

    @Override
    public void close() {
        board.ignore(socket);
        socket.close();
    }

    private Refusal hangUp(long result) {
        hungUp = true;
        return new Refusal(ending(result));
    }
}
