package io.gatun.core.network;

import io.gatun.bindings.linux.Errno;
import io.gatun.bindings.linux.TcpSocket;
import io.gatun.core.ProcessId;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The one TCP connection of a transport to a process that has proved who it is. The transport owns it, and either
 * sends its data through the socket or leaves it idle and watches it. Only the thread that owns the engine may call.
 */
public final class Connection implements AutoCloseable {
    private final Switchboard board;
    private final Call call;
    private final boolean dialed;
    private final byte[] token;

    Connection(Switchboard board, Call call, boolean dialed, byte[] token) {
        this.board = board;
        this.call = call;
        this.dialed = dialed;
        this.token = token;
    }

    public ProcessId peer() {
        return call.handshake().peer();
    }

    /** True at exactly one of the two ends. */
    public boolean dialed() {
        return dialed;
    }

    /** 16 bytes that only the two ends know, by which they can recognise each other on another path. */
    public byte[] token() {
        return token.clone();
    }

    public TcpSocket socket() {
        return call.socket();
    }

    /** Why it counts as cut, or null. Call it at least once a second. */
    public @Nullable String cut(long now) {
        return call.pulse().lost(now);
    }

    /**
     * For an idle connection: has {@link Switchboard#service()} report, once, that the peer has closed, died or been
     * cut off. A peer that is only paused is not reported, since its kernel still answers.
     */
    public void watch(Consumer<String> lost) {
        board.whenReadable(socket(), () -> {
            long result = socket().receive(ByteBuffer.allocate(1));
            if (result != -Errno.EAGAIN) {
                board.ignore(socket());
                lost.accept(result > 0 ? "it wrote to a control connection" : ending(result));
            }
        });
    }

    /** Explains the 0 or {@code -errno} with which a transfer ended. */
    public String ending(long result) {
        return call.ending(result);
    }

    /** Whether the {@link #ending} was the word of the peer's host, and not a timeout or a local failure. */
    public boolean wasClosedByPeer() {
        return call.wasClosedByPeer();
    }

    /** Whether {@link #cut} has just seen a long silence. A split that heals ends connections to peers that live on. */
    public boolean wasSilentLately() {
        return call.pulse().wasSilentLately();
    }

    @Override
    public void close() {
        board.forget(this);
        call.close();
    }
}
