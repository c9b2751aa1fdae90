package io.gatun.core.bootstrap;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Settings;
import io.gatun.core.network.Endpoints;
import io.gatun.core.network.HostKey;
import io.gatun.core.network.Interfaces;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.agrona.CloseHelper;

/** Either end of a call at a {@link Door}, once both have proved its secret. One thread uses it at a time. */
public final class Visit implements AutoCloseable {
    static final Duration INTRODUCTION = Duration.ofSeconds(60);

    private static final Duration DIALLING = Duration.ofSeconds(5);
    private static final String PREFIX = "gatun-port:";
    private static final Pattern NAME = Pattern.compile(PREFIX + "([^#\\s]+)#([0-9a-f]{32})");

    private final Guest guest;
    private final boolean isHost;

    Visit(Guest guest, boolean isHost) {
        this.guest = guest;
        this.isHost = isHost;
    }

    static String nameOf(Endpoints endpoints, String secret) {
        return PREFIX + endpoints + "#" + secret;
    }

    /** A call is proved as a second rank proves itself to the first. */
    static Invitation invitation(String secret) {
        return new Invitation(1, 2, PREFIX, secret);
    }

    /** Calls the door with this name, around which there may be spaces, line ends, zeros or a byte-order mark. */
    public static Visit to(String name, Settings settings) {
        Matcher parts = NAME.matcher(name.replace("\uFEFF", "").trim());
        Endpoints endpoints;
        try {
            if (!parts.matches()) {
                throw new IllegalArgumentException("it must start with " + PREFIX + " and end in # and 32 digits");
            }
            endpoints = Endpoints.parse(parts.group(1));
        } catch (IllegalArgumentException e) {
            String shown = name.replaceFirst("(?s)#.*", "#...");
            throw new GatunException(Kind.PORT, "'" + shown + "' is not a port's name: " + e.getMessage(), e);
        }
        boolean sameHost = endpoints.hostKey().equals(HostKey.local());
        List<InetSocketAddress> route = new ArrayList<>(Interfaces.of(settings).route(endpoints.addresses(), sameHost));
        route.sort(Comparator.comparing(address -> !address.getAddress().isLoopbackAddress()));
        List<String> failures = new ArrayList<>();
        for (InetSocketAddress address : route) {
            try {
                return new Visit(dial(address, parts.group(2)), false);
            } catch (IOException e) {
                failures.add(
                        address.getAddress().getHostAddress() + " port " + address.getPort() + ": " + e.getMessage());
            }
        }
        throw failure("cannot connect to the port: "
                + (route.isEmpty() ? "it is on another host, which has no address that leads there" : "")
                + String.join("; ", failures));
    }

    private static Guest dial(InetSocketAddress address, String secret) throws IOException {
        // A channel's socket, because its waits can be interrupted.
        Socket socket = SocketChannel.open().socket();
        try {
            socket.setKeepAlive(true);
            socket.connect(address, (int) DIALLING.toMillis());
            Guest guest = new Guest(socket);
            guest.waitAtMost(INTRODUCTION.toMillis());
            Note answer = guest.introduce(invitation(secret), System.nanoTime() + INTRODUCTION.toNanos());
            if (answer.kind() == Note.Kind.REFUSED) {
                throw new IOException("what listens there has another name");
            }
            return guest;
        } catch (IOException e) {
            CloseHelper.quietClose(socket);
            throw e;
        }
    }

    /** Gives the other end's text for this end's. A caller's first swap waits, without limit, to be accepted. */
    public String swap(String mine) {
        try {
            guest.waitAtMost(Integer.MAX_VALUE);
            Note note = new Note(Note.Kind.GATHER, 0, 0, mine);
            if (isHost) {
                return guest.wire.ask(note).text();
            }
            String theirs = guest.wire.receive().text();
            guest.wire.send(note);
            return theirs;
        } catch (IOException e) {
            throw failure("the other job has closed the port or is gone: " + e.getMessage());
        }
    }

    private static GatunException failure(String reason) {
        return Thread.currentThread().isInterrupted()
                ? new GatunException(Kind.INTERRUPTED, "interrupted while joining another job")
                : new GatunException(Kind.PORT, reason);
    }

    @Override
    public void close() {
        guest.close();
    }
}
