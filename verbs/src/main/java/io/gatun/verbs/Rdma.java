package io.gatun.verbs;

import io.gatun.bindings.linux.ResourceLimit;
import io.gatun.bindings.rdma.IbVerbs;
import io.gatun.bindings.rdma.RdmaCm;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The way in to raw RDMA, and the owner of all that is made through it. Any thread may call.
 *
 * {@snippet :
 * try (Rdma rdma = Rdma.open()) {
 *     Endpoint endpoint = rdma.newEventChannel().resolve(server, timeout);
 *     ProtectionDomain domain = endpoint.device().newProtectionDomain();
 *     CompletionQueue queue = endpoint.device().newCompletionQueue(32);
 *     QueuePair pair = endpoint.newQueuePair(domain, queue, queue, QueueSizes.of(16, 16));
 *     endpoint.connect(ConnectOptions.DEFAULT);
 *     endpoint.await(ConnectionEvent.Type.ESTABLISHED, timeout);
 *     pair.post(new SendRequest().buffer(domain.allocate(64)));
 * }
 * }
 */
public final class Rdma extends Resource {
    final IbVerbs verbs;
    final RdmaCm cm;
    /** Guards everything but posting and polling, for all its resources. */
    final Object lock = new Object();

    private final Map<Long, Device> devices = new HashMap<>();

    Rdma(IbVerbs verbs, RdmaCm cm) {
        super(null, "RDMA");
        this.verbs = verbs;
        this.cm = cm;
    }

    /**
     * Loads the libraries, and raises this process's soft limit on locked memory to its hard limit.
     *
     * @throws GatunException if libibverbs or librdmacm is not installed
     */
    public static Rdma open() {
        ResourceLimit.LOCKED_BYTES.raise();
        try {
            return new Rdma(IbVerbs.load(), RdmaCm.load());
        } catch (IllegalArgumentException e) {
            throw new GatunException(Kind.RESOURCE, "RDMA needs the rdma-core libraries. " + e.getMessage(), e);
        }
    }

    /** This host's adapters, if any. */
    public List<Device> devices() {
        return call(() -> cm.devices().stream().map(this::device).toList());
    }

    public EventChannel newEventChannel() {
        return call(() -> new EventChannel(this));
    }

    Device device(long context) {
        return devices.computeIfAbsent(context, unknown -> new Device(this, context));
    }

    @Override
    void destroy() {
        // librdmacm owns the device contexts, and shares them with the rest of the process.
    }
}
