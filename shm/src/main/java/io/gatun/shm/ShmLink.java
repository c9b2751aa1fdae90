package io.gatun.shm;

import io.gatun.bindings.linux.Descriptors;
import io.gatun.bindings.linux.ErrnoException;
import io.gatun.bindings.linux.UnixSockets;
import io.gatun.core.memory.Chunk;
import io.gatun.core.transport.Link;
import io.gatun.core.transport.LinkListener;
import io.gatun.core.transport.SharedMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.agrona.collections.IntHashSet;
import org.jspecify.annotations.Nullable;

/**
 * Frames through shared memory, beside a Unix socket that carries chunk descriptors, a knock for a reader who is not
 * looking, and, by closing, the news that the peer is gone.
 */
final class ShmLink implements Link, SharedMemory {
    /** The reader polls this link. */
    static final int POLLING = 0;

    /** The reader wants a knock for a frame. */
    static final int IDLE = 1;

    /** The reader wants a knock for anything. */
    static final int ASLEEP = 2;

    /** A message on the socket is a chunk's id, with its descriptor, or this. */
    private static final int KNOCK = 0;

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
    private final IntHashSet sharedChunks = new IntHashSet();
    private final MemorySegment message = MemorySegment.ofArray(new int[1]);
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
        return listener == null || frames.peek() == NO_FRAME ? 0 : listener.readable();
    }

    void announce(int state) {
        PairLayout.setRelease(ownState, state);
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
        framesSent++;
        frames.commit();
        knockIfWanted();
    }

    void knockIfWanted() {
        if (PairLayout.getAcquire(peerState) != POLLING) {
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
        if (PairLayout.getAcquire(peerState) == ASLEEP) {
            knock();
        }
    }

    private void knock() {
        if (PairLayout.getAndSet(peerState, POLLING) != POLLING) {
            // If the socket is full, it is readable already; if it has closed, service() will see that.
            send(KNOCK);
        }
    }

    private boolean send(int word, int... descriptors) {
        message.set(ValueLayout.JAVA_INT, 0, word);
        try {
            return UnixSockets.send(socket, message, descriptors) > 0;
        } catch (ErrnoException tooManyInFlight) {
            return false;
        }
    }

    /** Takes everything that the socket holds. */
    void readSocket() {
        transport.watch(this);
        while (ending == null) {
            int length;
            try {
                length = UnixSockets.receive(socket, message, passed);
            } catch (ErrnoException e) {
                sever(String.valueOf(e.getMessage()));
                return;
            }
            if (length == Descriptors.WOULD_BLOCK) {
                return;
            } else if (length == Descriptors.END_OF_STREAM) {
                sever("its process ended");
            } else if (passed[0] >= 0) {
                peerMemory.add(message.get(ValueLayout.JAVA_INT, 0), passed[0]);
            }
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
        return sharedChunks.contains(chunk.id())
                || (send(chunk.id(), chunk.descriptor()) && sharedChunks.add(chunk.id()));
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
