package io.gatun.core.engine;

import static io.gatun.bindings.linux.RawMemory.ALL;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.bindings.linux.CFunction;
import io.gatun.bindings.linux.Descriptors;
import io.gatun.bindings.linux.MemoryFiles;
import io.gatun.core.ProcessId;
import io.gatun.core.memory.Chunk;
import io.gatun.core.transport.AtomicCompletion;
import io.gatun.core.transport.BulkStream;
import io.gatun.core.transport.Completion;
import io.gatun.core.transport.Link;
import io.gatun.core.transport.LinkListener;
import io.gatun.core.transport.RemoteMemory;
import io.gatun.core.transport.SharedMemory;
import io.gatun.core.transport.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * A transport with one link, whose incoming frames the test makes up. Each frame, and the peer's one chunk, ends where
 * an unreadable page begins, so an access past either kills the JVM and cannot pass unseen.
 */
final class FuzzedLink implements Transport, Link, BulkStream, SharedMemory, RemoteMemory {
    enum Ability {
        FRAMES,
        BULK,
        SHARED,
        REMOTE
    }

    static final int CHUNK_ID = 1;
    static final int AREA_BYTES = 256 * 1024;
    private static final int MAX_FRAME_BYTES = 4096;
    private static final int FENCE_BYTES = 64 * 1024;
    private static final long FRAMES_END = fencedArea() + AREA_BYTES;
    private static final long OUTGOING_END = fencedArea() + AREA_BYTES;
    static final MemorySegment PEER_CHUNK = ALL.asSlice(fencedArea(), AREA_BYTES);

    private final Engine engine;
    private final Ability ability;
    private final Queue<Completion> transfers = new ArrayDeque<>();
    private ProcessId peer;
    private LinkListener listener;
    private int frameBytes = -1;
    private String ending;
    private boolean ended;
    private long framesSent;
    private long framesReceived;

    FuzzedLink(Engine engine, Ability ability) {
        this.engine = engine;
        this.ability = ability;
    }

    private static long fencedArea() {
        int file = MemoryFiles.create("fuzz", AREA_BYTES + FENCE_BYTES);
        long address = MemoryFiles.map(file, 0, AREA_BYTES + FENCE_BYTES);
        Descriptors.close(file);
        CFunction.returningInt("mprotect").call(address + AREA_BYTES, FENCE_BYTES, 0);
        return address;
    }

    void offer(ByteBuffer frame) {
        frameBytes = frame.remaining();
        ALL.asSlice(FRAMES_END - frameBytes, frameBytes).copyFrom(MemorySegment.ofBuffer(frame));
    }

    void completeOne(String failure) {
        if (!transfers.isEmpty()) {
            transfers.remove().transferred(failure);
        }
    }

    /** Why the link was severed, or null. */
    String ending() {
        return ending;
    }

    @Override
    public void connect(ProcessId peer, String address) {
        this.peer = peer;
    }

    @Override
    public int poll() {
        if (listener == null && peer != null) {
            listener = engine.connected(peer, this);
        }
        if (ending != null && !ended) {
            while (!transfers.isEmpty()) {
                transfers.remove().linkEnded(ending);
            }
            ended = true;
            listener.closed(ending);
        }
        return listener == null || ended ? 0 : listener.readable();
    }

    @Override
    public long peek() {
        return frameBytes < 0 || ending != null ? NO_FRAME : FRAMES_END - frameBytes;
    }

    @Override
    public int frameBytes() {
        return frameBytes;
    }

    @Override
    public void release() {
        framesReceived++;
        assertThat(frameBytes).as("a frame to release").isNotNegative();
        frameBytes = -1;
    }

    @Override
    public long claim(int bytes) {
        assertThat(bytes).isBetween(0, MAX_FRAME_BYTES);
        assertThat(ended).as("used after its end").isFalse();
        return OUTGOING_END - bytes;
    }

    @Override
    public void commit() {
        framesSent++;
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
        ending = ending == null ? reason : ending;
    }

    @Override
    public void commitWith(MemorySegment data, long offset, long bytes, Completion completion) {
        assertThat(data.asSlice(offset, bytes).isNative()).isTrue();
        transfers.add(completion);
    }

    @Override
    public void releaseInto(MemorySegment data, long offset, long bytes, Completion completion) {
        release();
        data.asSlice(offset, bytes).fill((byte) 1);
        transfers.add(completion);
    }

    @Override
    public void read(Chunk local, long address, long key, long remoteAddress, long bytes, Completion completion) {
        ALL.asSlice(address, bytes).fill((byte) 1);
        transfers.add(completion);
    }

    @Override
    public void write(Chunk local, long address, long key, long remoteAddress, long bytes, Completion completion) {
        transfers.add(completion);
    }

    @Override
    public Object adapter() {
        return this;
    }

    @Override
    public boolean hasAtomics() {
        return false;
    }

    @Override
    public void fetchAdd(long key, long remoteAddress, long addend, AtomicCompletion completion) {
        throw new AssertionError("no atomics");
    }

    @Override
    public void compareSwap(long key, long remoteAddress, long expected, long value, AtomicCompletion completion) {
        throw new AssertionError("no atomics");
    }

    @Override
    public long expose(Chunk chunk) {
        return 1;
    }

    @Override
    public boolean share(Chunk chunk) {
        return true;
    }

    @Override
    public MemorySegment attach(int chunkId) {
        return chunkId == CHUNK_ID ? PEER_CHUNK : null;
    }

    @Override
    public MemorySegment adopt(int chunkId, Arena owner) {
        return attach(chunkId);
    }

    @Override
    public void wakePeer() {}

    @Override
    public BulkStream bulkStream() {
        return ability == Ability.BULK ? this : null;
    }

    @Override
    public SharedMemory sharedMemory() {
        return ability == Ability.SHARED ? this : null;
    }

    @Override
    public RemoteMemory remoteMemory() {
        return ability == Ability.REMOTE ? this : null;
    }

    @Override
    public int maxFrameBytes() {
        return MAX_FRAME_BYTES;
    }

    @Override
    public String name() {
        return "fuzz";
    }

    @Override
    public String address() {
        return "";
    }

    @Override
    public int service() {
        return 0;
    }

    @Override
    public int descriptor() {
        return NO_DESCRIPTOR;
    }

    @Override
    public boolean arm() {
        return true;
    }

    @Override
    public boolean isFlushed() {
        return true;
    }

    @Override
    public void close() {}
}
