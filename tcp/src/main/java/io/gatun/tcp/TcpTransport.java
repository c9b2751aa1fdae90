package io.gatun.tcp;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.gatun.bindings.linux.Epoll;
import io.gatun.bindings.linux.IoVector;
import io.gatun.core.ProcessId;
import io.gatun.core.network.Connection;
import io.gatun.core.network.Membership;
import io.gatun.core.network.Switchboard;
import io.gatun.core.transport.Transport;
import io.gatun.core.transport.TransportHost;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;

/** Links over TCP, one connection for each pair. Only the thread that owns the engine may call. */
public final class TcpTransport implements Transport {
    public static final String NAME = "tcp";

    private static final int EVENTS_PER_TURN = 64;
    private static final long PULSE_INTERVAL = MILLISECONDS.toNanos(500);

    private final TransportHost host;
    private final Switchboard board;
    private final Epoll epoll;
    private final IoVector vector = new IoVector();
    private final List<TcpLink> links = new ArrayList<>();
    private final Int2ObjectHashMap<TcpLink> byDescriptor = new Int2ObjectHashMap<>();
    private final ArrayDeque<TcpLink> due = new ArrayDeque<>();
    private long turn;
    private long pulseCheckedAt;

    /** Starts to listen, or throws a GatunException that says why it cannot. */
    public TcpTransport(TransportHost host, Membership membership) {
        this.host = host;
        pulseCheckedAt = host.nanoTime();
        board = new Switchboard(NAME, host, membership, new byte[0], new Switchboard.Handler() {
            @Override
            public void connected(Connection connection) {
                add(connection);
            }

            @Override
            public void unreachable(ProcessId peer, String reason) {
                host.unreachable(TcpTransport.this, peer, reason);
            }
        });
        epoll = new Epoll(EVENTS_PER_TURN);
        epoll.add(board.descriptor(), Epoll.READABLE, board.descriptor());
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public String address() {
        return board.address();
    }

    @Override
    public void connect(ProcessId peer, String address) {
        board.dial(peer, address);
    }

    @Override
    public int poll() {
        if (links.isEmpty()) {
            return 0;
        }
        turn++;
        if (!due.isEmpty()) {
            int work = attendDue();
            if (work > 0 && turn % 8 != 0) {
                return work;
            }
            return work + attendReady();
        }
        // With one link, just reading takes one system call where asking first takes two.
        if (links.size() == 1 && !links.getFirst().isStalled()) {
            return links.getFirst().attend(Epoll.READABLE);
        }
        return attendReady();
    }

    @Override
    public int service() {
        int work = board.service();
        long now = now();
        if (now - pulseCheckedAt >= PULSE_INTERVAL) {
            pulseCheckedAt = now;
            for (int i = 0; i < links.size(); i++) {
                links.get(i).checkPulse(now);
            }
        }
        return work + poll();
    }

    @Override
    public int descriptor() {
        return epoll.descriptor();
    }

    @Override
    public boolean arm() {
        return due.isEmpty();
    }

    @Override
    public boolean isFlushed() {
        boolean flushed = true;
        for (TcpLink link : links) {
            flushed &= link.isFlushed();
        }
        return flushed;
    }

    @Override
    public void close() {
        for (TcpLink link : List.copyOf(links)) {
            remove(link);
            link.close("this rank has closed");
        }
        board.close();
        epoll.close();
    }

    long now() {
        return host.nanoTime();
    }

    long turn() {
        return turn;
    }

    void schedule(TcpLink link) {
        if (!link.due) {
            link.due = true;
            due.addLast(link);
        }
    }

    /** Schedules work that must not wait for the caller's next call. */
    void scheduleSoon(TcpLink link) {
        schedule(link);
        host.pollSoon();
    }

    /** A rank that waits for one peer must not keep frames from another. */
    void sendHeld() {
        turn++;
        for (int left = due.size(); left > 0; left--) {
            TcpLink link = due.removeFirst();
            due.addLast(link);
            link.sendHeld();
        }
    }

    void watch(TcpLink link, boolean writable) {
        epoll.modify(link.descriptor(), Epoll.READABLE | (writable ? Epoll.WRITABLE : 0), link.descriptor());
    }

    void remove(TcpLink link) {
        epoll.remove(link.descriptor());
        byDescriptor.remove(link.descriptor());
        links.remove(link);
        due.remove(link);
        link.due = true; // So that it is never listed again.
    }

    private void add(Connection connection) {
        TcpLink link = new TcpLink(this, connection, vector);
        epoll.add(link.descriptor(), Epoll.READABLE, link.descriptor());
        byDescriptor.put(link.descriptor(), link);
        links.add(link);
        link.open(host.connected(connection.peer(), link));
    }

    private int attendDue() {
        int work = 0;
        for (int left = due.size(); left > 0 && !due.isEmpty(); left--) {
            TcpLink link = due.removeFirst();
            link.due = false;
            work += link.attend(0);
        }
        return work;
    }

    private int attendReady() {
        int work = 0;
        int ready = epoll.await(0);
        for (int i = 0; i < ready; i++) {
            int descriptor = (int) epoll.key(i);
            TcpLink link = byDescriptor.get(descriptor);
            if (link != null) {
                work += link.attend(epoll.events(i));
            } else if (descriptor == board.descriptor()) {
                work += board.service();
            }
        }
        return work;
    }
}
