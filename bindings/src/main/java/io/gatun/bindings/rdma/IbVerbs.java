package io.gatun.bindings.rdma;

import io.gatun.bindings.generated.ibverbs.Ibverbs;
import io.gatun.bindings.linux.ErrnoException;
import org.jspecify.annotations.Nullable;

/**
 * The calls of libibverbs. Objects are passed by their C address, and nothing checks that they still exist. A failure
 * throws {@link ErrnoException}, whichever way the C function reports it. No call waits for an event. Any
 * thread may call, and the caller destroys what it makes.
 */
public interface IbVerbs {
    int LOCAL_WRITE = Ibverbs.IBV_ACCESS_LOCAL_WRITE();
    int REMOTE_WRITE = Ibverbs.IBV_ACCESS_REMOTE_WRITE();
    int REMOTE_READ = Ibverbs.IBV_ACCESS_REMOTE_READ();
    int REMOTE_ATOMIC = Ibverbs.IBV_ACCESS_REMOTE_ATOMIC();

    record DeviceAttributes(
            String name,
            String firmware,
            boolean iwarp,
            int ports,
            long maxRegionBytes,
            int maxQueuePairs,
            int maxQueueDepth,
            int maxBuffers,
            int maxCompletions,
            int maxSharedQueueDepth,
            int maxIncomingReads,
            int maxOutgoingReads,
            boolean atomics) {}

    /** The state is a value of {@code enum ibv_port_state}. */
    record PortAttributes(int state, boolean ethernet, int mtuBytes, long maxMessageBytes) {}

    record Registration(long handle, int localKey, int remoteKey) {}

    /** An event channel and its non-blocking descriptor. */
    record Channel(long handle, int descriptor) {}

    /** Loads {@code libibverbs.so.1}, or throws IllegalArgumentException. */
    static IbVerbs load() {
        return new NativeIbVerbs();
    }

    DeviceAttributes queryDevice(long context);

    PortAttributes queryPort(long context, int port);

    DataPath dataPath(long context);

    /** Takes, acknowledges and describes the device's next asynchronous event, if there is one. */
    @Nullable
    String nextDeviceEvent(long context);

    long allocateDomain(long context);

    void freeDomain(long domain);

    Registration register(long domain, long address, long bytes, int access);

    void deregister(long region);

    Channel createCompletionChannel(long context);

    void destroyCompletionChannel(long channel);

    /** Takes and acknowledges the next event, and returns its completion queue, or 0 if there is none. */
    long nextCompletionEvent(long channel);

    /** The channel may be 0. */
    long createCompletionQueue(long context, int entries, long channel);

    void destroyCompletionQueue(long queue);

    long createSharedQueue(long domain, int depth, int buffers);

    void destroySharedQueue(long queue);

    /** Sets how long a sender that finds no receive posted waits, as the code that InfiniBand defines. */
    void setNotReadyDelay(long queuePair, int code);
}
