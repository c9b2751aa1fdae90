package io.gatun.core.network;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.gatun.bindings.linux.ErrnoException;
import io.gatun.bindings.linux.TcpSocket;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.network.Handshake.Refusal;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/** The listening sockets, and the callers who have yet to prove themselves. Those are bounded in number and time. */
final class Reception implements AutoCloseable {
    private static final int ACCEPTS_PER_TURN = 32;

    /** A member proves itself within this time, so a caller that has not may lose its descriptor to the next. */
    private static final long GRACE_NANOS = SECONDS.toNanos(1);

    private final Switchboard board;
    private final int maxStrangers;
    private final long timeoutNanos;
    private final List<TcpSocket> listeners = new ArrayList<>();
    private final SequencedSet<Call> strangers = new LinkedHashSet<>();

    Reception(Switchboard board, int maxStrangers, long timeoutNanos) {
        this.board = board;
        this.maxStrangers = maxStrangers;
        this.timeoutNanos = timeoutNanos;
    }

    /** Opens a port on each address that allows it, which a new IPv6 address does not for a while. */
    List<InetSocketAddress> listen(List<Interfaces.Address> addresses) {
        List<String> failures = new ArrayList<>();
        for (Interfaces.Address each : addresses) {
            try {
                listeners.add(TcpSocket.listen(each.address()));
            } catch (ErrnoException e) {
                failures.add(each + ": " + e.getMessage());
            }
        }
        if (listeners.isEmpty()) {
            throw new GatunException(Kind.RESOURCE, "cannot listen on " + String.join("; ", failures));
        }
        openDoors();
        return listeners.stream().map(TcpSocket::localAddress).toList();
    }

    void checkDeadlines(long now) {
        while (!strangers.isEmpty() && now - strangers.getFirst().startedAt() > timeoutNanos) {
            strangers.removeFirst().close();
        }
        openDoors();
    }

    @Override
    public void close() {
        strangers.forEach(Call::close);
        strangers.clear();
        listeners.forEach(TcpSocket::close);
        listeners.clear();
    }

    private void openDoors() {
        for (TcpSocket listener : listeners) {
            if (!board.isWatched(listener)) {
                board.whenReadable(listener, () -> accept(listener));
            }
        }
    }

    private void accept(TcpSocket listener) {
        try {
            for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
                TcpSocket socket = listener.accept();
                if (socket == null) {
                    return;
                }
                greet(board.newCall(socket));
            }
        } catch (ErrnoException e) {
            // The caller stays queued, so rest until the next deadline check.
            board.ignore(listener);
            if (!strangers.isEmpty() && board.now() - strangers.getFirst().startedAt() > GRACE_NANOS) {
                strangers.removeFirst().close();
            } else {
                board.noteIfShortage(e);
            }
        }
    }

    private void greet(Call call) {
        if (strangers.size() == maxStrangers) {
            strangers.removeFirst().close();
        }
        try {
            call.write(call.handshake().greeting());
            strangers.add(call);
            board.whenReadable(call.socket(), () -> readable(call));
        } catch (Refusal gone) {
            call.close();
        }
    }

    private void readable(Call call) {
        try {
            ByteBuffer hello = call.read(Handshake.HELLO_BYTES, true);
            if (hello == null) {
                return;
            }
            call.handshake().checkHello(hello);
        } catch (Refusal refusal) {
            call.socket().send(Handshake.rebuff());
            strangers.remove(call);
            call.close();
            return;
        }
        strangers.remove(call);
        board.ignore(call.socket());
        board.proved(call);
    }
}
