package io.gatun.verbs;

/** Receives that several queue pairs draw on. Closing it closes those pairs. Any thread may call. */
public final class SharedReceiveQueue extends WorkQueue {
    final long handle;
    private final int buffers;

    SharedReceiveQueue(ProtectionDomain domain, int depth, int buffers) {
        super(domain, "ibv_post_srq_recv");
        this.buffers = buffers;
        handle = rdma.verbs.createSharedQueue(domain.handle, depth, buffers);
        dependOn(domain);
    }

    @Override
    int receiveBuffers() {
        return buffers;
    }

    @Override
    int postReceive(long request) {
        return dataPath.postSharedReceive(handle, request, refusedAddress);
    }

    @Override
    void destroy() {
        rdma.verbs.destroySharedQueue(handle);
    }
}
