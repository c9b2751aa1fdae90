package io.gatun.core.bootstrap;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Settings;
import io.gatun.core.network.Endpoints;
import io.gatun.core.network.HostKey;
import io.gatun.core.network.Interfaces;
import io.gatun.core.support.Daemons;
import io.gatun.core.support.Secrets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Where another job calls this process, with a {@link Visit}. Its name holds its addresses and a secret, which callers
 * prove without sending it. They do so on threads of their own, so a stranger holds nobody up. Any thread may call.
 */
public final class Door implements AutoCloseable {
    /** Keeps a name within the 1,023 characters that MPI programs have room for. */
    private static final int MOST_ADDRESSES = 16;

    private static final int MOST_STRANGERS = 64;
    private static final Duration PAUSE = Duration.ofMillis(100);

    private final String secret = Secrets.newText();
    private final String name;
    private final List<ServerSocketChannel> listeners = new ArrayList<>();
    private final Deque<Guest> strangers = new ArrayDeque<>();
    private final Deque<Guest> waiting = new ArrayDeque<>();
    private @Nullable String closedBecause;

    private Door(List<InetAddress> addresses) {
        List<InetSocketAddress> bound = new ArrayList<>();
        List<String> failures = new ArrayList<>();
        for (InetAddress address : addresses.subList(0, Math.min(addresses.size(), MOST_ADDRESSES))) {
            ServerSocketChannel listener = null;
            try {
                listener = ServerSocketChannel.open();
                listener.bind(new InetSocketAddress(address, 0), MOST_STRANGERS);
                bound.add(new InetSocketAddress(address, listener.socket().getLocalPort()));
                listeners.add(listener);
            } catch (IOException e) {
                CloseHelper.quietClose(listener);
                failures.add(address.getHostAddress() + ": " + e.getMessage());
            }
        }
        if (bound.isEmpty()) {
            throw new GatunException(Kind.PORT, "cannot listen on " + String.join("; ", failures));
        }
        name = Visit.nameOf(new Endpoints(HostKey.local(), bound), secret);
        listeners.forEach(listener -> Daemons.keep("gatun-port", () -> listen(listener)));
    }

    /** Listens on every address that the settings allow. */
    public static Door toAllHosts(Settings settings) {
        return new Door(Interfaces.of(settings).chosen().stream()
                .map(Interfaces.Address::address)
                .toList());
    }

    public static Door toThisHost() {
        return new Door(List.of(InetAddress.getLoopbackAddress()));
    }

    public String name() {
        return name;
    }

    private void listen(ServerSocketChannel listener) {
        while (listener.isOpen()) {
            Socket socket = null;
            try {
                socket = listener.accept().socket();
                socket.setKeepAlive(true);
                greet(new Guest(socket));
                socket = null;
            } catch (IOException closedOrOutOfDescriptors) {
                if (listener.isOpen()) {
                    LockSupport.parkNanos(PAUSE.toNanos());
                }
            } finally {
                CloseHelper.quietClose(socket);
            }
        }
    }

    private synchronized void greet(Guest guest) {
        if (closedBecause != null) {
            guest.close();
            return;
        }
        if (strangers.size() == MOST_STRANGERS) {
            strangers.removeFirst().close();
        }
        strangers.add(guest);
        // A proof cannot be taken up again, so after a shortage the caller is turned away.
        AtomicBoolean begun = new AtomicBoolean();
        Daemons.keep("gatun-caller", () -> settle(guest, !begun.getAndSet(true) && proves(guest)));
    }

    private boolean proves(Guest guest) {
        try {
            guest.admit(Visit.invitation(secret), Visit.INTRODUCTION);
            return true;
        } catch (IOException stranger) {
            return false;
        }
    }

    private synchronized void settle(Guest guest, boolean proved) {
        if (strangers.remove(guest) && proved) {
            waiting.add(guest);
            notifyAll();
        } else {
            guest.close();
        }
    }

    /** Waits for the oldest caller that has proved the secret. The result is the caller's to close. */
    public synchronized Visit next() {
        try {
            while (waiting.isEmpty()) {
                if (closedBecause != null) {
                    throw new GatunException(Kind.PORT, closedBecause);
                }
                wait();
            }
            return new Visit(waiting.removeFirst(), true);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new GatunException(Kind.INTERRUPTED, "interrupted while waiting for a job to connect", e);
        }
    }

    /** Turns all callers away, and makes {@link #next()} fail with this reason. */
    public synchronized void close(String reason) {
        if (closedBecause == null) {
            closedBecause = reason;
            CloseHelper.quietCloseAll(listeners);
            CloseHelper.quietCloseAll(strangers);
            CloseHelper.quietCloseAll(waiting);
            strangers.clear();
            waiting.clear();
            notifyAll();
        }
    }

    @Override
    public void close() {
        close("the port is closed");
    }
}
