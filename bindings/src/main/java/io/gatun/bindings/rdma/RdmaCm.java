package io.gatun.bindings.rdma;

import io.gatun.bindings.linux.ErrnoException;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The calls of librdmacm, for reliable connections. Objects are passed by their C address, and nothing checks that
 * they still exist. A failure throws {@link ErrnoException}. No call waits for an event. Any thread may call, and the
 * caller destroys what it makes.
 */
public interface RdmaCm {
    /** Where an id is bound. The context is 0, and an address null, until that is known. */
    record Route(
            long context,
            int port,
            @Nullable InetSocketAddress local,
            @Nullable InetSocketAddress remote) {}

    record Capacities(int sendDepth, int receiveDepth, int sendBuffers, int receiveBuffers, int inlineBytes) {}

    /** The capacities are those that the device gave, which may exceed those asked for. */
    record QueuePair(long handle, int number, Capacities capacities) {}

    @SuppressWarnings("ArrayRecordComponent") // It only carries the bytes across; nothing compares it.
    record Parameters(byte[] privateData, int incomingReads, int outgoingReads, int retries, int notReadyRetries) {}

    /** The type is a value of {@code enum rdma_cm_event_type}. The listener is 0 except in a connection request. */
    record Event(int type, int status, long id, long listener, Parameters parameters) {}

    /** Loads {@code librdmacm.so.1}, or throws IllegalArgumentException. */
    static RdmaCm load() {
        return new NativeRdmaCm();
    }

    /** The contexts of all devices. The library keeps them open. */
    List<Long> devices();

    IbVerbs.Channel createEventChannel();

    void destroyEventChannel(long channel);

    /** Takes, copies and acknowledges the next event, if there is one. */
    @Nullable
    Event nextEvent(long channel);

    long createId(long channel);

    void destroyId(long id);

    Route route(long id);

    void bind(long id, InetSocketAddress address);

    void listen(long id, int backlog);

    void resolveAddress(long id, InetSocketAddress remote, int timeoutMillis);

    void resolveRoute(long id, int timeoutMillis);

    /** The shared receive queue may be 0. */
    QueuePair createQueuePair(long id, long domain, long sends, long receives, long sharedQueue, Capacities wanted);

    void destroyQueuePair(long id);

    void connect(long id, Parameters parameters);

    void accept(long id, Parameters parameters);

    void reject(long id, byte[] privateData);

    void disconnect(long id);
}
