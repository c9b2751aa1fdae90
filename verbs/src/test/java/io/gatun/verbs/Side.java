package io.gatun.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import java.time.Duration;

/** One end of a connection, with one completion queue for sends and one for receives. */
final class Side {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final String GUEST_ADDRESS = "192.0.2.1";

    final Endpoint endpoint;
    final ProtectionDomain domain;
    final CompletionQueue sends;
    final CompletionQueue receives;
    final QueuePair pair;
    final Completions last = new Completions(1);

    record Both(Side client, Side server) {}

    Side(Endpoint endpoint, QueueSizes sizes) {
        this.endpoint = endpoint;
        Device device = endpoint.device();
        domain = device.newProtectionDomain();
        sends = device.newCompletionQueue(64);
        receives = device.newCompletionChannel().newCompletionQueue(64);
        pair = endpoint.newQueuePair(domain, sends, receives, sizes);
    }

    static Both connect(Rdma rdma, String address, QueueSizes sizes) {
        EventChannel events = rdma.newEventChannel();
        try (Endpoint listener = events.listen(new InetSocketAddress(address, 0))) {
            Side client = new Side(events.resolve(listener.localAddress(), PATIENCE), sizes);
            client.endpoint.connect(ConnectOptions.DEFAULT);
            Side server = new Side(
                    listener.await(ConnectionEvent.Type.CONNECT_REQUEST, PATIENCE)
                            .endpoint(),
                    sizes);
            server.endpoint.accept(ConnectOptions.DEFAULT);
            server.endpoint.await(ConnectionEvent.Type.ESTABLISHED, PATIENCE);
            client.endpoint.await(ConnectionEvent.Type.ESTABLISHED, PATIENCE);
            return new Both(client, server);
        }
    }

    /** Posts a request and waits for the next completion of a send. */
    Completions run(SendRequest request) {
        pair.post(request);
        return next(sends);
    }

    Completions next(CompletionQueue queue) {
        assertThat(queue.await(last, PATIENCE)).isOne();
        return last;
    }
}
