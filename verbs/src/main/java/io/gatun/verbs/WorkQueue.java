package io.gatun.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.linux.Errno;
import io.gatun.bindings.linux.ErrnoException;
import io.gatun.bindings.rdma.DataPath;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** Something that takes receives. Any thread may call, and posting allocates nothing. */
public abstract sealed class WorkQueue extends Resource permits QueuePair, SharedReceiveQueue {
    /** No device has a queue this long, so a longer chain is a loop. */
    private static final int LONGEST_CHAIN = 1 << 24;

    final ProtectionDomain domain;
    final DataPath dataPath;
    private final String receiveCall;
    private final MemorySegment refused = Arena.ofAuto().allocate(JAVA_LONG);
    final long refusedAddress = refused.address();

    WorkQueue(ProtectionDomain domain, String receiveCall) {
        super(domain.rdma, domain.where());
        this.domain = domain;
        this.receiveCall = receiveCall;
        this.dataPath = domain.device().dataPath;
    }

    /** Posts a receive and those chained behind it, or throws if the queue fills before the last. */
    public final void post(ReceiveRequest first) {
        requireAll(tryPost(first), first);
    }

    /** Posts as much of a chain of receives as there is room for, and returns how many. */
    public final int tryPost(ReceiveRequest first) {
        enter();
        try {
            int length = check(first, receiveBuffers(), 0);
            int result = postReceive(first.address);
            return result == 0 ? length : taken(receiveCall, result, first);
        } finally {
            exit();
            Reference.reachabilityFence(first);
        }
    }

    abstract int receiveBuffers();

    abstract int postReceive(long request);

    /** Checks a chain and returns its length. */
    final int check(WorkRequest<?> first, int maxBuffers, int maxInlineBytes) {
        int length = 0;
        for (WorkRequest<?> request = first; request != null; request = request.next) {
            request.check(domain, maxBuffers, maxInlineBytes);
            if (++length > LONGEST_CHAIN) {
                throw new GatunException(Kind.ARGUMENT, "the chain of work requests leads back into itself");
            }
        }
        return length;
    }

    /** After a post has failed: how many requests it took if the queue was full. Otherwise throws. */
    final int taken(String call, int result, WorkRequest<?> first) {
        // The manual asks for ENOMEM, but some providers negate it and some return -1.
        if (result != -1 && Math.abs(result) != Errno.ENOMEM) {
            throw new VerbsException(new ErrnoException(call, Math.abs(result)), where());
        }
        long firstRefused = refused.get(JAVA_LONG, 0);
        refused.set(JAVA_LONG, 0, 0);
        int taken = 0;
        for (WorkRequest<?> request = first; request != null; request = request.next) {
            if (request.address == firstRefused) {
                return taken;
            }
            taken++;
        }
        return 0;
    }

    final void requireAll(int taken, WorkRequest<?> first) {
        int length = 0;
        for (WorkRequest<?> request = first; request != null; request = request.next) {
            length++;
        }
        if (taken < length) {
            throw new GatunException(
                    Kind.RESOURCE,
                    "%s is full and took %d of %d requests; poll completions first".formatted(this, taken, length));
        }
    }
}
