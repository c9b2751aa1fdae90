package io.gatun.bindings.rdma;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.generated.ibverbs.ibv_context_ops;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * The inline functions of one device context. They take C addresses, return what the provider returned, and allocate
 * nothing. A post that fails stores the address of the first request that it did not take at {@code refused}. One
 * thread at a time may use each queue.
 *
 * <p>It calls the provider through the context's table, as the {@code static inline} functions of the C header do.
 */
public class DataPath {
    // None of these functions waits, so they can skip the JVM's change of thread state.
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG), Linker.Option.critical(false));

    private final MemorySegment postSend;
    private final MemorySegment postReceive;
    private final MemorySegment postSharedReceive;
    private final MemorySegment poll;
    private final MemorySegment requestNotification;

    /** For a simulation, which overrides every call. */
    protected DataPath() {
        this(ibv_context_ops.allocate(Arena.ofAuto()));
    }

    DataPath(MemorySegment operations) {
        postSend = ibv_context_ops.post_send(operations);
        postReceive = ibv_context_ops.post_recv(operations);
        postSharedReceive = ibv_context_ops.post_srq_recv(operations);
        poll = ibv_context_ops.poll_cq(operations);
        requestNotification = ibv_context_ops.req_notify_cq(operations);
    }

    public int postSend(long queuePair, long request, long refused) {
        return call(postSend, queuePair, request, refused);
    }

    public int postReceive(long queuePair, long request, long refused) {
        return call(postReceive, queuePair, request, refused);
    }

    public int postSharedReceive(long sharedQueue, long request, long refused) {
        return call(postSharedReceive, sharedQueue, request, refused);
    }

    public int poll(long completionQueue, int capacity, long completions) {
        return call(poll, completionQueue, capacity, completions);
    }

    public int requestNotification(long completionQueue, boolean solicitedOnly) {
        return call(requestNotification, completionQueue, solicitedOnly ? 1 : 0, 0);
    }

    private static int call(MemorySegment function, long a, long b, long c) {
        try {
            return (int) CALL.invokeExact(function, a, b, c);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
