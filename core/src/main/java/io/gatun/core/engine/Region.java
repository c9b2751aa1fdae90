package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.NodeRegion;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.data.Datatype;
import io.gatun.core.memory.Chunk;
import io.gatun.core.transport.SharedMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * A region is a memory file of its own, which is never reused, so each rank may drop it when it likes. Rank 0 makes it,
 * sends its id to the others and waits until each has mapped it.
 */
final class Region implements NodeRegion {
    private static final VarHandle FLAG = ValueLayout.JAVA_LONG.varHandle();
    private static final int LEADER = 0;
    private static final long LINE_PAIR = 2L * BitUtil.CACHE_LINE_LENGTH;
    private static final long LARGEST = OFFSET_MASK;

    private final Engine engine;
    private final EngineChannel channel;
    private final EngineChannel setUp;
    private final long bytes;
    private final Mapping mapping;
    private final MemorySegment chunkId = MemorySegment.ofArray(new int[1]);
    private final List<Request> exchanges = new ArrayList<>();
    private Peer[] others = {};
    private MemorySegment memory = MemorySegment.NULL;

    /** A word behind the memory that is not 0 if a rank may be asleep over a flag. */
    private MemorySegment sleepers = MemorySegment.NULL;

    private boolean announced;
    private boolean ready;

    /** The last chunk that all ranks were given. */
    private @Nullable Chunk shared;

    private static final class Mapping implements AutoCloseable {
        final Arena arena = Arena.ofShared();
        final Context context;

        @Nullable
        Chunk file;

        Mapping(Context context) {
            this.context = context;
        }

        @Override
        public void close() {
            if (context.resources.remove(this)) {
                arena.close();
                if (file != null) {
                    file.close();
                }
            }
        }
    }

    Region(EngineChannel channel, long bytes) {
        if (bytes <= 0 || bytes > LARGEST) {
            throw new GatunException(Kind.ARGUMENT, "a region has 1 to " + LARGEST + " bytes, not " + bytes);
        }
        for (int rank = 0; rank < channel.size(); rank++) {
            if (channel.nodeOf(rank) != channel.nodeOf(LEADER)) {
                throw new GatunException(Kind.RANK, "rank " + rank + " shares no memory with rank " + LEADER);
            }
        }
        this.channel = channel;
        this.bytes = bytes;
        engine = channel.engine;
        setUp = channel.duplicate();
        mapping = new Mapping(channel.context);
        engine.runOwned(() -> channel.context.resources.add(mapping));
    }

    @Override
    public boolean isReady() {
        if (!ready) {
            runningTask();
            ready = isConnected() && (channel.rank() == LEADER ? lead() : follow());
            if (ready) {
                setUp.close();
            }
        }
        return ready;
    }

    private TaskOperation runningTask() {
        TaskOperation task = engine.runningTask;
        if (task == null || !engine.lock.isHeld()) {
            throw new GatunException(Kind.STATE, "a node region can be used only inside the steps of a task");
        }
        return task;
    }

    private boolean isConnected() {
        if (others.length != channel.size() - 1) {
            others = new Peer[channel.size() - 1];
            for (int i = 0; i < others.length; i++) {
                others[i] = channel.local.peer(i < channel.rank() ? i : i + 1);
                others[i].watch();
            }
        }
        for (Peer peer : others) {
            if (peer.connection == null) {
                throwIfAbsent(peer);
                return false;
            }
        }
        return true;
    }

    private static void throwIfAbsent(Peer peer) {
        if (peer.absence != null) {
            throw new GatunException(Kind.PEER, String.valueOf(peer.absence.getMessage()));
        }
    }

    private boolean lead() {
        if (mapping.file == null) {
            mapping.file = engine.heap.newFile(fileBytes());
        }
        Chunk file = mapping.file;
        if (!announced) {
            if (!shareWithAll(file)) {
                return false;
            }
            announced = true;
            use(file.memory());
            chunkId.set(ValueLayout.JAVA_INT, 0, file.id());
            for (int rank = LEADER + 1; rank < channel.size(); rank++) {
                exchanges.add(setUp.startSend(chunkId, 0, 1, Datatype.INT, rank, 0, SendMode.STANDARD));
                exchanges.add(setUp.startReceive(chunkId, 0, 0, Datatype.INT, rank, 0));
            }
        }
        if (!areExchangesDone()) {
            return false;
        }
        file.stopSharing();
        return true;
    }

    private boolean follow() {
        if (!announced) {
            announced = true;
            exchanges.add(setUp.startReceive(chunkId, 0, 1, Datatype.INT, LEADER, 0));
        }
        if (memory.byteSize() == 0 && areExchangesDone()) {
            MemorySegment file =
                    sharedMemoryOf(others[LEADER]).adopt(chunkId.get(ValueLayout.JAVA_INT, 0), mapping.arena);
            if (file == null || file.byteSize() < fileBytes()) {
                throw new GatunException(Kind.RESOURCE, "cannot map the " + bytes + " bytes that rank 0 shares");
            }
            use(file);
            exchanges.add(setUp.startSend(chunkId, 0, 0, Datatype.INT, LEADER, 0, SendMode.STANDARD));
        }
        return memory.byteSize() != 0 && areExchangesDone();
    }

    private long fileBytes() {
        return BitUtil.align(bytes, LINE_PAIR) + LINE_PAIR;
    }

    private void use(MemorySegment file) {
        memory = file.asSlice(0, bytes);
        sleepers = file.asSlice(fileBytes() - LINE_PAIR, Long.BYTES);
    }

    private boolean areExchangesDone() {
        while (!exchanges.isEmpty() && exchanges.getLast().isDone()) {
            exchanges.removeLast();
        }
        return exchanges.isEmpty();
    }

    private static SharedMemory sharedMemoryOf(Peer peer) {
        SharedMemory link = peer.sharedMemory();
        if (link == null) {
            throwIfAbsent(peer);
            throw new GatunException(Kind.RESOURCE, peer + " is on this node, but could not be attached to");
        }
        return link;
    }

    private boolean shareWithAll(Chunk chunk) {
        boolean all = true;
        for (Peer peer : others) {
            all &= peer.isGone() || sharedMemoryOf(peer).share(chunk);
        }
        return all;
    }

    @Override
    public MemorySegment memory() {
        return memory;
    }

    @Override
    public void signal(long offset, long value) {
        FLAG.setRelease(memory, offset, value);
        engine.moves++;
        if ((long) FLAG.getAcquire(sleepers, 0L) != 0) {
            wakeAll();
        }
    }

    private void wakeAll() {
        runningTask();
        FLAG.setVolatile(sleepers, 0L, 0L);
        for (Peer peer : others) {
            SharedMemory link = peer.sharedMemory();
            if (link != null) {
                link.wakePeer();
            }
        }
    }

    @Override
    public boolean reached(int writer, long offset, long value) {
        // The engine learns of absence only between steps, so the flag that is read here is the writer's last word.
        if ((long) FLAG.getAcquire(memory, offset) >= value) {
            return true;
        }
        return comesSoon(offset, value) || isReachedAfterAll(writer, offset, value);
    }

    private boolean comesSoon(long offset, long value) {
        TaskOperation task = engine.runningTask;
        if (task == null || !task.lingers) {
            return false;
        }
        for (int spin = engine.waiter.briefSpins(); spin > 0; spin--) {
            Thread.onSpinWait();
            if ((long) FLAG.getAcquire(memory, offset) >= value) {
                return true;
            }
        }
        task.lingers = false;
        return false;
    }

    private boolean isReachedAfterAll(int writer, long offset, long value) {
        if (engine.isUnattended()) {
            FLAG.setVolatile(sleepers, 0L, 1L);
            if ((long) FLAG.getVolatile(memory, offset) >= value) {
                return true;
            }
        }
        if (writer != channel.rank()) {
            throwIfAbsent(others[writer < channel.rank() ? writer : writer - 1]);
        }
        return false;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Chunks have no value.
    public long lend(MemorySegment buffer, long offset, long length) {
        Objects.checkFromIndexSize(offset, length, buffer.byteSize());
        Chunk chunk = runningTask().pin(buffer, offset, length);
        if (chunk == null || (chunk != shared && !shareWithAll(chunk))) {
            return NOT_SHARED;
        }
        shared = chunk;
        return chunk.handleOf(buffer.address() + offset);
    }

    @Override
    public MemorySegment resolve(int owner, long handle) {
        runningTask();
        int id = Chunk.idOf(handle);
        MemorySegment chunk = owner == channel.rank()
                ? engine.heap.memoryOf(id)
                : sharedMemoryOf(channel.local.peer(owner)).attach(id);
        if (chunk == null) {
            throw new GatunException(Kind.RESOURCE, "cannot map the buffer that rank " + owner + " lent");
        }
        return chunk;
    }

    @Override
    public void close() {
        engine.runOwned(mapping::close);
    }
}
