package io.gatun.shm;

import io.gatun.bindings.linux.Descriptors;
import io.gatun.bindings.linux.ErrnoException;
import io.gatun.bindings.linux.NoInline;
import io.gatun.bindings.linux.UnixSockets;
import io.gatun.core.memory.Chunk;
import io.gatun.core.transport.Link;
import io.gatun.core.transport.LinkListener;
import io.gatun.core.transport.SharedMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.Queue;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Frames through shared memory, beside a Unix socket that carries chunk descriptors and their answers, a knock for a
 * reader who is not looking, and, by closing, the news that the peer is gone.
 */
final class ShmLink implements Link, SharedMemory {
    /** The reader polls this link. */
    static final int POLLING = 0;

    /** The reader wants a knock for a frame. */
    static final int IDLE = 1;

    /** The reader wants a knock for anything. */
    static final int ASLEEP = 2;

    // A message on the socket is an int: one of these kinds, above a chunk's id.
    private static final int KNOCK = 0;
    private static final int OFFER = 1 << 24;
    private static final int MAPPED = 2 << 24;
    private static final int REFUSED = 3 << 24;
    private static final int CHUNK_ID = OFFER - 1;

    /** A shortage may pass, so a chunk that was refused is offered again after this long. */
    private static final long REOFFER_NANOS = 100_000_000;

    /** What has become of one of this process's chunks. */
    private static final class Offer {
        Answer answer = Answer.PENDING;
        boolean sent;
        long sentAt;
    }

    /** Whether the transport polls a link. Each sweep that finds no traffic moves it one state on. */
    enum Polling {
        BUSY,
        QUIET,
        /** The writer has been asked to knock. It checks without a fence, so the link is polled for one more sweep. */
        STOPPING,
        STOPPED
    }

    final int socket;
    final Duplex frames;

    /** Only the transport changes it: a receive may take frames from a link that is not polled. */
    Polling polling = Polling.STOPPED;

    /** {@link #framesReceived} at the last sweep. */
    long framesSwept;

    private final PeerMemory.Mapping pair;
    private final long peerState;
    private final long ownState;
    private final PeerMemory peerMemory = new PeerMemory();
    private final Int2ObjectHashMap<Offer> offers = new Int2ObjectHashMap<>();

    /** Knocks and answers for which the socket or the kernel had no room. */
    private final Queue<Integer> unsent = new ArrayDeque<>();

    private final MemorySegment message = Arena.ofAuto().allocate(ValueLayout.JAVA_INT);
    private final int[] passed = new int[1];
    private final ShmTransport transport;
    private @Nullable LinkListener listener;
    private @Nullable String ending;
    private long framesSent;
    private long framesReceived;

    ShmLink(ShmTransport transport, int socket, PeerMemory.Mapping pair, int ringBytes, int side) {
        this.transport = transport;
        this.socket = socket;
        this.pair = pair;
        frames = new Duplex(pair.address(), ringBytes, side);
        PairLayout layout = new PairLayout(pair.address(), ringBytes);
        peerState = layout.writtenBy(side).readerState();
        ownState = layout.writtenBy(1 - side).readerState();
    }

    void listenWith(LinkListener listener) {
        this.listener = listener;
    }

    int poll() {
        return listener == null || peek() == NO_FRAME ? 0 : listener.readable();
    }

    void announce(int state) {
        Duplex.setRelease(ownState, state);
    }

    @Override
    public int maxFrameBytes() {
        return frames.maxFrameBytes();
    }

    @Override
    public long claim(int bytes) {
        return frames.claim(bytes);
    }

    @Override
    public void commit() {
        frames.commit();
        // Asking again now and then keeps the JIT from leaving out the call, and starting over when the peer first
        // sleeps.
        if ((Duplex.getAcquire(peerState) | (((++framesSent & 255) - 1) >>> 63)) != POLLING) {
            knockIfWanted();
        }
    }

    @NoInline
    void knockIfWanted() {
        if (Duplex.getAcquire(peerState) != POLLING) {
            knock();
        }
    }

    @Override
    public long peek() {
        return frames.peek();
    }

    @Override
    public int frameBytes() {
        return frames.frameBytes();
    }

    @Override
    public void release() {
        framesReceived++;
        if (frames.release()) {
            wakePeer();
        }
    }

    @Override
    public void wakePeer() {
        if (Duplex.getAcquire(peerState) == ASLEEP) {
            knock();
        }
    }

    @NoInline
    private void knock() {
        if (PairLayout.getAndSet(peerState, POLLING) != POLLING) {
            sendSurely(KNOCK);
        }
    }

    private void sendSurely(int word) {
        if (!send(word) && (word != KNOCK || unsent.isEmpty())) {
            unsent.add(word);
            transport.flushLater();
        }
    }

    /** Returns whether nothing is left to send. */
    boolean flush() {
        while (!unsent.isEmpty() && send(unsent.element())) {
            unsent.remove();
        }
        return unsent.isEmpty();
    }

    private boolean send(int word, int... descriptors) {
        message.set(ValueLayout.JAVA_INT, 0, word);
        try {
            // If the socket has closed, the link is about to end.
            return UnixSockets.send(socket, message, descriptors) != Descriptors.WOULD_BLOCK;
        } catch (ErrnoException shortage) {
            return false;
        }
    }

    /** Takes everything that the socket holds. */
    void readSocket() {
        assert transport.isOwner();
        transport.watch(this);
        while (ending == null) {
            int length;
            try {
                length = UnixSockets.receive(socket, message, passed);
            } catch (ErrnoException e) {
                // After a shortage the socket is still readable, so it gets another turn.
                if (!e.isShortage()) {
                    sever(String.valueOf(e.getMessage()));
                }
                return;
            }
            if (length == Descriptors.WOULD_BLOCK) {
                return;
            } else if (length == Descriptors.END_OF_STREAM) {
                sever("its process ended");
            } else {
                onMessage(message.get(ValueLayout.JAVA_INT, 0), passed[0]);
            }
        }
    }

    private void onMessage(int word, int descriptor) {
        int kind = word & ~CHUNK_ID;
        int chunkId = word & CHUNK_ID;
        if (kind == OFFER) {
            sendSurely((peerMemory.add(chunkId, descriptor) ? MAPPED : REFUSED) | chunkId);
            return;
        }
        if (descriptor >= 0) {
            Descriptors.close(descriptor);
        }
        Offer offer = kind == KNOCK ? null : offers.get(chunkId);
        if (offer != null && offer.answer != Answer.MAPPED) {
            offer.answer = kind == MAPPED ? Answer.MAPPED : Answer.REFUSED;
        }
    }

    @Override
    public long framesSent() {
        return framesSent;
    }

    @Override
    public long framesReceived() {
        return framesReceived;
    }

    @Override
    public void sever(String reason) {
        if (ending == null) {
            ending = reason;
            transport.endLater(this);
        }
    }

    /** Delivers the peer's last frames and then the news of its end. */
    void deliverEnd() {
        int taken;
        do {
            taken = poll();
        } while (taken != 0);
        if (listener != null) {
            listener.closed(String.valueOf(ending));
        }
    }

    void free() {
        Descriptors.close(socket);
        peerMemory.close();
        pair.run();
    }

    @Override
    public SharedMemory sharedMemory() {
        return this;
    }

    @Override
    public boolean share(Chunk chunk) {
        return pass(chunk).sent;
    }

    @Override
    public Answer offer(Chunk chunk) {
        Offer offer = pass(chunk);
        if (offer.answer == Answer.PENDING) {
            readSocket();
        }
        return offer.answer;
    }

    private Offer pass(Chunk chunk) {
        assert transport.isOwner();
        Offer offer = offers.get(chunk.id());
        if (offer == null) {
            offer = new Offer();
            offers.put(chunk.id(), offer);
        }
        if (!offer.sent || (offer.answer == Answer.REFUSED && transport.nanoTime() - offer.sentAt > REOFFER_NANOS)) {
            offer.sent |= send(OFFER | chunk.id(), chunk.descriptor());
            offer.sentAt = transport.nanoTime();
            offer.answer = offer.sent ? offer.answer : Answer.REFUSED;
        }
        return offer;
    }

    @Override
    public void forget(Chunk chunk) {
        offers.remove(chunk.id());
    }

    @Override
    public @Nullable MemorySegment attach(int chunkId) {
        MemorySegment memory = peerMemory.attach(chunkId);
        if (memory != null) {
            return memory;
        }
        readSocket();
        return peerMemory.attach(chunkId);
    }

    @Override
    public @Nullable MemorySegment adopt(int chunkId, Arena owner) {
        readSocket();
        return peerMemory.adopt(chunkId, owner);
    }
}
