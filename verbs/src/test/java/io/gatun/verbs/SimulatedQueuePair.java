package io.gatun.verbs;

import static io.gatun.bindings.linux.RawMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.rdma.IbVerbs;
import io.gatun.bindings.rdma.RdmaCm;
import io.gatun.bindings.rdma.WorkLayout.Buffer;
import io.gatun.bindings.rdma.WorkLayout.Request;
import io.gatun.bindings.rdma.WorkLayout.Send;
import java.lang.foreign.MemorySegment;

/** A queue pair of a {@link SimulatedFabric}. It carries out a request, of one buffer at most, as it is posted. */
final class SimulatedQueuePair {
    private static final int FIELDS = 3;

    long handle;
    SimulatedQueuePair peer;
    /** Places in the send queue, which only the polling of a completion frees. */
    int sendsHeld;

    private final SimulatedHost host;
    private final long domain;
    private final SimulatedCompletions sends;
    private final SimulatedCompletions receives;
    private final RdmaCm.Capacities sizes;
    private final long[] posted;
    private int oldest;
    private int next;
    private int postedCount;
    private int unsignalled;
    private boolean failed;

    SimulatedQueuePair(
            SimulatedHost host,
            long domain,
            SimulatedCompletions sends,
            SimulatedCompletions receives,
            RdmaCm.Capacities sizes) {
        this.host = host;
        this.domain = domain;
        this.sends = sends;
        this.receives = receives;
        this.sizes = sizes;
        posted = new long[sizes.receiveDepth() * FIELDS];
    }

    void receive(long request) {
        host.fabric.require(postedCount++ < sizes.receiveDepth(), "a receive queue overflowed");
        posted[next] = ALL.get(JAVA_LONG, request + Request.ID);
        posted[next + 1] = address(request);
        posted[next + 2] = length(request);
        next = next + FIELDS == posted.length ? 0 : next + FIELDS;
        if (failed) {
            fail();
        }
    }

    void send(long request) {
        host.fabric.require(sendsHeld++ < sizes.sendDepth(), "a send queue overflowed");
        CompletionStatus status = failed ? CompletionStatus.FLUSHED : carryOut(request);
        unsignalled++;
        if (status != CompletionStatus.SUCCESS || (ALL.get(JAVA_INT, request + Send.FLAGS) & Send.SIGNALLED) != 0) {
            sends.add(ALL.get(JAVA_LONG, request + Request.ID), status, 0, this, unsignalled);
            unsignalled = 0;
        }
        if (status != CompletionStatus.SUCCESS) {
            fail();
        }
    }

    void fail() {
        failed = true;
        while (postedCount > 0) {
            completeReceive(CompletionStatus.FLUSHED, 0);
        }
    }

    /** Unlike {@link #fail()}, it flushes nothing. */
    void destroy() {
        failed = true;
    }

    static long length(long request) {
        return ALL.get(JAVA_INT, request + Request.BUFFER_COUNT) == 0
                ? 0
                : ALL.get(JAVA_INT, buffer(request) + Buffer.LENGTH);
    }

    private CompletionStatus carryOut(long request) {
        int opcode = ALL.get(JAVA_INT, request + Send.OPCODE);
        long local = address(request);
        long bytes = length(request);
        boolean outward = opcode == Send.SEND || opcode == Send.WRITE;
        if ((ALL.get(JAVA_INT, request + Send.FLAGS) & Send.INLINE) != 0) {
            host.fabric.require(bytes <= sizes.inlineBytes() && outward, "a request cannot be inline");
        } else if (!allows(
                ALL.get(JAVA_INT, buffer(request) + Buffer.KEY), local, bytes, outward ? 0 : IbVerbs.LOCAL_WRITE)) {
            return CompletionStatus.LOCAL_PROTECTION_ERROR;
        }
        if (host.cut || peer.host.cut || peer.failed) {
            return CompletionStatus.RETRIES_EXCEEDED;
        }
        host.fabric.require(
                bytes <= host.maxMessageBytes && bytes <= peer.host.maxMessageBytes,
                "a message is too long for a port");
        if (opcode == Send.SEND) {
            return peer.deliver(local, bytes);
        }
        boolean atomic = opcode == Send.FETCH_ADD || opcode == Send.COMPARE_SWAP;
        long remote = ALL.get(JAVA_LONG, request + (atomic ? Send.ATOMIC_ADDRESS : Send.REMOTE_ADDRESS));
        int key = ~ALL.get(JAVA_INT, request + (atomic ? Send.ATOMIC_KEY : Send.REMOTE_KEY));
        int access = atomic ? IbVerbs.REMOTE_ATOMIC : outward ? IbVerbs.REMOTE_WRITE : IbVerbs.REMOTE_READ;
        if (!peer.allows(key, remote, bytes, access)) {
            peer.fail();
            return CompletionStatus.REMOTE_ACCESS_ERROR;
        }
        MemorySegment.copy(ALL, outward ? local : remote, ALL, outward ? remote : local, bytes);
        if (atomic) {
            long operand = ALL.get(JAVA_LONG, request + Send.ATOMIC_OPERAND);
            long previous = ALL.get(JAVA_LONG, remote);
            long swapped = previous == operand ? ALL.get(JAVA_LONG, request + Send.ATOMIC_SWAP) : previous;
            ALL.set(JAVA_LONG, remote, opcode == Send.FETCH_ADD ? previous + operand : swapped);
        }
        return CompletionStatus.SUCCESS;
    }

    private CompletionStatus deliver(long from, long bytes) {
        host.fabric.require(postedCount > 0, "a send found no receive, which iWARP does not survive");
        if (postedCount == 0 || bytes > posted[oldest + 2]) {
            return CompletionStatus.REMOTE_INVALID_REQUEST;
        }
        MemorySegment.copy(ALL, from, ALL, posted[oldest + 1], bytes);
        completeReceive(CompletionStatus.SUCCESS, bytes);
        return CompletionStatus.SUCCESS;
    }

    private void completeReceive(CompletionStatus status, long bytes) {
        receives.add(posted[oldest], status, bytes, this, 0);
        oldest = oldest + FIELDS == posted.length ? 0 : oldest + FIELDS;
        postedCount--;
    }

    private boolean allows(int key, long address, long bytes, int access) {
        SimulatedHost.Region region = host.regions.get(key);
        return bytes == 0
                || (region != null
                        && region.domain() == domain
                        && (region.access() & access) == access
                        && address >= region.address()
                        && address + bytes <= region.address() + region.bytes());
    }

    static long address(long request) {
        return ALL.get(JAVA_LONG, buffer(request) + Buffer.ADDRESS);
    }

    private static long buffer(long request) {
        return ALL.get(JAVA_LONG, request + Request.BUFFERS);
    }
}
