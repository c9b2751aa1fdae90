package io.gatun.bindings.rdma;

/**
 * The inline functions of one device context. They take C addresses, return what the provider returned, and allocate
 * nothing. A post that fails stores the address of the first request that it did not take at {@code refused}. One
 * thread at a time may use each queue.
 */
public interface DataPath {
    int postSend(long queuePair, long request, long refused);

    int postReceive(long queuePair, long request, long refused);

    int postSharedReceive(long sharedQueue, long request, long refused);

    int poll(long completionQueue, int capacity, long completions);

    int requestNotification(long completionQueue, boolean solicitedOnly);
}
