package io.gatun.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.linux.Descriptors;
import io.gatun.bindings.linux.Epoll;
import io.gatun.bindings.linux.ErrnoException;
import io.gatun.bindings.linux.MemoryFiles;
import io.gatun.bindings.linux.UnixSockets;
import io.gatun.core.ProcessId;
import io.gatun.core.support.Secrets;
import io.gatun.core.transport.TransportHost;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Queue;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.IntHashSet;

/**
 * Connects ranks of one node over abstract Unix sockets, which leave nothing behind.
 *
 * <p>The caller sends its id, its ring size and the token from the listener's address, which only the job knows. The
 * listener answers with the pair's memory, sized and sealed. Both check that the other is the same user. If two ranks call
 * at once, the lower id does not answer, and the higher one hangs up once it has answered the lower one's call.
 */
final class Handshakes implements AutoCloseable {
    private static final String VERSION = "1";
    private static final int JOB = 0;
    private static final int RANK = 1;
    private static final int RING_BYTES = 2;
    private static final int TOKEN = 3;
    private static final int WORDS = 5;
    private static final int TOKEN_DIGITS = 16;

    private record Call(ProcessId peer, String address) {}

    private final ShmTransport transport;
    private final TransportHost host;
    private final Epoll sockets;
    private final int ringBytes;
    private final int uid = UnixSockets.ownUid();
    private final String name;
    private final long[] token;
    private final int listener;
    private final Queue<Call> undialled = new ArrayDeque<>();
    private final Int2ObjectHashMap<ProcessId> dialled = new Int2ObjectHashMap<>();
    private final Map<ProcessId, Integer> socketTo = new HashMap<>();
    private final IntHashSet accepted = new IntHashSet();
    private final Map<ProcessId, Integer> linked = new HashMap<>();
    private final MemorySegment greeting = MemorySegment.ofArray(new long[WORDS]);

    Handshakes(ShmTransport transport, TransportHost host, Epoll sockets, int ringBytes) {
        this.transport = transport;
        this.host = host;
        this.sockets = sockets;
        this.ringBytes = ringBytes;
        ByteBuffer random = ByteBuffer.wrap(Secrets.newBytes(3 * Long.BYTES));
        name = "gatun-" + HexFormat.of().toHexDigits(random.getLong());
        token = new long[] {random.getLong(), random.getLong()};
        listener = UnixSockets.listen(name);
        sockets.add(listener, Epoll.READABLE, listener);
    }

    String address() {
        HexFormat hex = HexFormat.of();
        return String.join(",", VERSION, name, hex.toHexDigits(token[0]) + hex.toHexDigits(token[1]));
    }

    void call(ProcessId peer, String address) {
        undialled.add(new Call(peer, address));
    }

    boolean hasCallsToMake() {
        return !undialled.isEmpty();
    }

    /** Returns how many calls went out or failed. A listener whose backlog is full is tried again later. */
    int dial() {
        int done = 0;
        for (int calls = undialled.size(); calls > 0; calls--) {
            Call call = undialled.remove();
            try {
                if (!linked.containsKey(call.peer) && !dial(call)) {
                    undialled.add(call);
                    continue;
                }
            } catch (ErrnoException e) {
                Integer opened = socketTo.get(call.peer);
                if (opened != null) {
                    hangUp(opened);
                }
                host.unreachable(transport, call.peer, String.valueOf(e.getMessage()));
            }
            done++;
        }
        return done;
    }

    private boolean dial(Call call) {
        String[] parts = call.address.split(",", -1);
        if (!parts[0].equals(VERSION)) {
            host.unreachable(transport, call.peer, "it speaks version " + parts[0] + ", and this rank " + VERSION);
            return true;
        }
        int socket = UnixSockets.connect(parts[1]);
        if (socket == UnixSockets.REFUSED) {
            host.unreachable(transport, call.peer, "it has closed its job or died");
        } else if (socket != Descriptors.WOULD_BLOCK) {
            sockets.add(socket, Epoll.READABLE, socket);
            dialled.put(socket, call.peer);
            socketTo.put(call.peer, socket);
            if (UnixSockets.peer(socket).uid() != uid) {
                giveUp(socket, call.peer, "its socket belongs to another user");
                return true;
            }
            greeting.setAtIndex(JAVA_LONG, TOKEN, HexFormat.fromHexDigitsToLong(parts[2], 0, TOKEN_DIGITS));
            greeting.setAtIndex(
                    JAVA_LONG, TOKEN + 1, HexFormat.fromHexDigitsToLong(parts[2], TOKEN_DIGITS, 2 * TOKEN_DIGITS));
            greet(socket, ringBytes);
        }
        return socket != Descriptors.WOULD_BLOCK;
    }

    /** A failure shows as the socket's end. */
    private void greet(int socket, int ring, int... descriptors) {
        greeting.setAtIndex(JAVA_LONG, JOB, host.self().job());
        greeting.setAtIndex(JAVA_LONG, RANK, host.self().rank());
        greeting.setAtIndex(JAVA_LONG, RING_BYTES, ring);
        UnixSockets.send(socket, greeting, descriptors);
    }

    void onReadable(int socket) {
        ProcessId called = dialled.get(socket);
        try {
            if (socket == listener) {
                acceptAll();
            } else if (called != null) {
                readAnswer(socket, called);
            } else if (accepted.contains(socket)) {
                answer(socket);
            }
        } catch (ErrnoException e) {
            if (called != null) {
                giveUp(socket, called, String.valueOf(e.getMessage()));
            } else if (accepted.contains(socket)) {
                hangUp(socket);
            } else {
                throw e;
            }
        }
    }

    private void acceptAll() {
        for (int socket = UnixSockets.accept(listener); socket >= 0; socket = UnixSockets.accept(listener)) {
            if (UnixSockets.peer(socket).uid() == uid) {
                accepted.add(socket);
                sockets.add(socket, Epoll.READABLE, socket);
                onReadable(socket);
            } else {
                Descriptors.close(socket);
            }
        }
    }

    private void answer(int socket) {
        int length = UnixSockets.receive(socket, greeting, new int[0]);
        if (length == Descriptors.WOULD_BLOCK) {
            return;
        }
        long wrongBits = (word(TOKEN) ^ token[0]) | (word(TOKEN + 1) ^ token[1]);
        if (length != greeting.byteSize() || wrongBits != 0 || !PairLayout.isRingSize(word(RING_BYTES))) {
            hangUp(socket);
            return;
        }
        ProcessId peer = new ProcessId(word(JOB), (int) word(RANK));
        Integer ownCall = socketTo.get(peer);
        if (linked.containsKey(peer) || (ownCall != null && host.self().compareTo(peer) < 0)) {
            return;
        }
        int ring = (int) Math.min(ringBytes, word(RING_BYTES));
        long bytes = PairLayout.bytesFor(ring);
        int file = MemoryFiles.create("gatun-pair", bytes);
        PeerMemory.Mapping pair;
        try {
            greet(socket, ring, file);
            pair = new PeerMemory.Mapping(MemoryFiles.map(file, 0, bytes), bytes);
        } finally {
            Descriptors.close(file);
        }
        accepted.remove(socket);
        if (ownCall != null) {
            hangUp(ownCall);
        }
        link(peer, new ShmLink(transport, socket, pair, ring, 0));
    }

    private void readAnswer(int socket, ProcessId peer) {
        int[] file = new int[1];
        int length = UnixSockets.receive(socket, greeting, file);
        if (length == Descriptors.WOULD_BLOCK) {
            return;
        }
        PeerMemory.Mapping pair = file[0] < 0 ? null : PeerMemory.Mapping.of(file[0]);
        long ring = word(RING_BYTES);
        if (pair != null && PairLayout.isRingSize(ring) && pair.bytes() == PairLayout.bytesFor((int) ring)) {
            socketTo.remove(dialled.remove(socket));
            link(peer, new ShmLink(transport, socket, pair, (int) ring, 1));
            return;
        }
        if (pair != null) {
            pair.run();
        }
        giveUp(socket, peer, length < 0 ? "it has closed its job or died" : "its memory cannot be mapped");
    }

    private long word(int index) {
        return greeting.getAtIndex(JAVA_LONG, index);
    }

    private void link(ProcessId peer, ShmLink link) {
        linked.put(peer, link.socket);
        transport.open(peer, link);
    }

    /** Lets the peer of a link that has ended connect again, as one of another job may. */
    void unlink(ShmLink link) {
        linked.values().remove(link.socket);
    }

    private void giveUp(int socket, ProcessId peer, String reason) {
        hangUp(socket);
        host.unreachable(transport, peer, reason);
    }

    private void hangUp(int socket) {
        accepted.remove(socket);
        socketTo.remove(dialled.remove(socket));
        sockets.remove(socket);
        Descriptors.close(socket);
    }

    @Override
    public void close() {
        Descriptors.close(listener);
        accepted.forEachInt(Descriptors::close);
        socketTo.values().forEach(Descriptors::close);
    }
}
