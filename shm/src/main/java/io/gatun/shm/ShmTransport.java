package io.gatun.shm;

import io.gatun.bindings.linux.Descriptors;
import io.gatun.bindings.linux.Epoll;
import io.gatun.bindings.linux.MemoryFiles;
import io.gatun.core.GatunException;
import io.gatun.core.ProcessId;
import io.gatun.core.Setting;
import io.gatun.core.transport.Link;
import io.gatun.core.transport.Transport;
import io.gatun.core.transport.TransportHost;
import io.gatun.shm.ShmLink.Polling;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import org.agrona.collections.Int2ObjectHashMap;

/** Links to the other ranks of this node. Only links that have lately had frames are polled. */
public final class ShmTransport implements Transport {
    public static final String NAME = "shm";
    public static final Setting RING_BYTES = new Setting(
            "shm.ring.bytes",
            "0",
            "Size of each shared-memory ring, a power of two. 0 chooses 256 KiB, and down to 16 KiB in large jobs.");

    private static final int RING_BYTES_PER_RANK = 4 * 1024 * 1024;
    private static final int ALWAYS_POLLED = 8;
    private static final long SWEEP_NANOS = 10_000_000;
    private static final int EVENTS_AT_ONCE = 64;

    private final TransportHost host;
    private final Epoll sockets;
    private final Handshakes handshakes;
    private final Int2ObjectHashMap<ShmLink> bySocket = new Int2ObjectHashMap<>();
    private final List<ShmLink> links = new ArrayList<>();
    private final Queue<ShmLink> ending = new ArrayDeque<>();
    private ShmLink[] polled = {};
    private boolean armed;
    private boolean flushDue;
    private long lastSweep;

    public ShmTransport(TransportHost host) {
        this.host = host;
        int ringBytes = ringBytes(host);
        // A rank that can make no memory file says so now, while the job can still open another transport.
        Descriptors.close(MemoryFiles.create("gatun-pair", PairLayout.bytesFor(PairLayout.SMALLEST_RING)));
        sockets = new Epoll(EVENTS_AT_ONCE);
        try {
            handshakes = new Handshakes(this, host, sockets, ringBytes);
        } catch (RuntimeException e) {
            sockets.close();
            throw e;
        }
    }

    private static int ringBytes(TransportHost host) {
        long chosen = host.settings().number(RING_BYTES, 0, PairLayout.LARGEST_RING);
        if (chosen == 0) {
            return Math.clamp(Integer.highestOneBit(RING_BYTES_PER_RANK / host.jobSize()), 16 * 1024, 256 * 1024);
        }
        if (!PairLayout.isRingSize(chosen)) {
            throw new GatunException(
                    GatunException.Kind.ARGUMENT,
                    "%s is %d, but must be a power of two, at least %d"
                            .formatted(RING_BYTES.variable(), chosen, PairLayout.SMALLEST_RING));
        }
        return (int) chosen;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public String address() {
        return handshakes.address();
    }

    @Override
    public void connect(ProcessId peer, String address) {
        assert isOwner();
        handshakes.call(peer, address);
    }

    void open(ProcessId peer, ShmLink link) {
        bySocket.put(link.socket, link);
        links.add(link);
        watch(link);
        link.listenWith(host.connected(peer, link));
    }

    void watch(ShmLink link) {
        if (link.polling == Polling.STOPPED) {
            polled = Arrays.copyOf(polled, polled.length + 1);
            polled[polled.length - 1] = link;
        }
        link.polling = Polling.BUSY;
        announce(link);
    }

    private void announce(ShmLink link) {
        boolean wantsKnock = link.polling == Polling.STOPPING || link.polling == Polling.STOPPED;
        link.announce(armed ? ShmLink.ASLEEP : wantsKnock ? ShmLink.IDLE : ShmLink.POLLING);
    }

    private void stopPolling(ShmLink link) {
        link.polling = Polling.STOPPED;
        polled =
                Arrays.stream(polled).filter(each -> each.socket != link.socket).toArray(ShmLink[]::new);
    }

    void endLater(ShmLink link) {
        ending.add(link);
        host.pollSoon();
    }

    void flushLater() {
        flushDue = true;
        host.pollSoon();
    }

    boolean isOwner() {
        return host.isOwner();
    }

    long nanoTime() {
        return host.nanoTime();
    }

    @Override
    public int poll() {
        int frames = 0;
        for (ShmLink link : polled) {
            frames += link.poll();
        }
        return frames;
    }

    @Override
    public boolean isQuiet() {
        for (ShmLink link : polled) {
            if (link.peek() != Link.NO_FRAME) {
                return false;
            }
        }
        return true;
    }

    @Override
    public int service() {
        assert isOwner();
        if (armed) {
            armed = false;
            announceToAll();
        }
        int events = sockets.await(0);
        for (int i = 0; i < events; i++) {
            int socket = (int) sockets.key(i);
            ShmLink link = bySocket.get(socket);
            if (link == null) {
                handshakes.onReadable(socket);
            } else {
                link.readSocket();
            }
        }
        for (ShmLink link = ending.poll(); link != null; link = ending.poll()) {
            end(link);
            events++;
        }
        if (polled.length > ALWAYS_POLLED && host.nanoTime() - lastSweep > SWEEP_NANOS) {
            lastSweep = host.nanoTime();
            sweep();
        }
        if (flushDue) {
            flush();
        }
        return events + handshakes.service();
    }

    private void flush() {
        flushDue = false;
        for (int i = 0; i < links.size(); i++) {
            flushDue |= !links.get(i).flush();
        }
    }

    private void announceToAll() {
        for (int i = 0; i < links.size(); i++) {
            announce(links.get(i));
        }
    }

    private void sweep() {
        for (ShmLink link : polled) {
            if (link.framesSwept != link.framesReceived() || link.peek() != Link.NO_FRAME) {
                link.framesSwept = link.framesReceived();
                if (link.polling != Polling.BUSY) {
                    watch(link);
                }
            } else if (link.polling == Polling.BUSY) {
                link.polling = Polling.QUIET;
            } else if (link.polling == Polling.QUIET) {
                link.polling = Polling.STOPPING;
                announce(link);
            } else {
                stopPolling(link);
            }
        }
    }

    private void end(ShmLink link) {
        link.deliverEnd();
        stopPolling(link);
        links.remove(link);
        handshakes.unlink(link);
        bySocket.remove(link.socket);
        sockets.remove(link.socket);
        link.free();
    }

    @Override
    public int descriptor() {
        return sockets.descriptor();
    }

    @Override
    public boolean arm() {
        assert isOwner();
        armed = true;
        announceToAll();
        VarHandle.fullFence();
        return ending.isEmpty() && !flushDue && handshakes.isIdle() && isQuiet();
    }

    @Override
    public boolean isFlushed() {
        return true;
    }

    @Override
    public void close() {
        polled = new ShmLink[0];
        links.forEach(ShmLink::free);
        links.clear();
        handshakes.close();
        sockets.close();
    }
}
