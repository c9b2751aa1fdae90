package io.gatun.bindings.rdma;

import static io.gatun.bindings.linux.RawMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.gatun.bindings.generated.ibverbs.Ibverbs;
import io.gatun.bindings.generated.ibverbs.ibv_qp;
import io.gatun.bindings.generated.ibverbs.ibv_qp_cap;
import io.gatun.bindings.generated.ibverbs.ibv_qp_init_attr;
import io.gatun.bindings.generated.rdmacm.Rdmacm;
import io.gatun.bindings.generated.rdmacm.rdma_addr;
import io.gatun.bindings.generated.rdmacm.rdma_cm_event;
import io.gatun.bindings.generated.rdmacm.rdma_cm_id;
import io.gatun.bindings.generated.rdmacm.rdma_conn_param;
import io.gatun.bindings.generated.rdmacm.rdma_event_channel;
import io.gatun.bindings.generated.rdmacm.rdma_route;
import io.gatun.bindings.linux.CFunction;
import io.gatun.bindings.linux.Descriptors;
import io.gatun.bindings.linux.Errno;
import io.gatun.bindings.linux.ErrnoException;
import io.gatun.bindings.linux.SocketAddresses;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** librdmacm itself. */
final class NativeRdmaCm implements RdmaCm {
    private final SymbolLookup library = SymbolLookup.libraryLookup("librdmacm.so.1", Arena.global());
    private final CFunction getDevices = CFunction.returningLong(library, "rdma_get_devices");
    private final CFunction freeDevices = CFunction.returningInt(library, "rdma_free_devices");
    private final CFunction createEventChannel = CFunction.returningLong(library, "rdma_create_event_channel");
    private final CFunction destroyEventChannel = CFunction.returningInt(library, "rdma_destroy_event_channel");
    private final CFunction getCmEvent = CFunction.returningInt(library, "rdma_get_cm_event");
    private final CFunction ackCmEvent = CFunction.returningInt(library, "rdma_ack_cm_event");
    private final CFunction createId = CFunction.returningInt(library, "rdma_create_id");
    private final CFunction destroyId = CFunction.returningInt(library, "rdma_destroy_id");
    private final CFunction bindAddr = CFunction.returningInt(library, "rdma_bind_addr");
    private final CFunction listen = CFunction.returningInt(library, "rdma_listen");
    private final CFunction resolveAddr = CFunction.returningInt(library, "rdma_resolve_addr");
    private final CFunction resolveRoute = CFunction.returningInt(library, "rdma_resolve_route");
    private final CFunction createQp = CFunction.returningInt(library, "rdma_create_qp");
    private final CFunction destroyQp = CFunction.returningInt(library, "rdma_destroy_qp");
    private final CFunction connect = CFunction.returningInt(library, "rdma_connect");
    private final CFunction accept = CFunction.returningInt(library, "rdma_accept");
    private final CFunction reject = CFunction.returningInt(library, "rdma_reject");
    private final CFunction disconnect = CFunction.returningInt(library, "rdma_disconnect");

    @Override
    public List<Long> devices() {
        long list = getDevices.invoke(0, 0, 0, 0, 0, 0);
        if (list == 0) {
            int errno = Errno.last();
            if (errno == Errno.ENODEV || errno == Errno.ENOSYS) {
                return List.of();
            }
            throw new ErrnoException(getDevices.name(), errno);
        }
        List<Long> contexts = new ArrayList<>();
        for (long entry = list; ALL.get(JAVA_LONG, entry) != 0; entry += Long.BYTES) {
            contexts.add(ALL.get(JAVA_LONG, entry));
        }
        Results.none(freeDevices, list, 0);
        return contexts;
    }

    @Override
    public IbVerbs.Channel createEventChannel() {
        long channel = Results.pointer(createEventChannel, 0);
        int descriptor = rdma_event_channel.fd(ALL.asSlice(channel));
        Descriptors.setNonBlocking(descriptor);
        return new IbVerbs.Channel(channel, descriptor);
    }

    @Override
    public void destroyEventChannel(long channel) {
        Results.none(destroyEventChannel, channel, 0);
    }

    @Override
    public @Nullable Event nextEvent(long channel) {
        MemorySegment event;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment result = arena.allocate(JAVA_LONG);
            if (!Results.event(getCmEvent, channel, result.address(), 0)) {
                return null;
            }
            event = ALL.asSlice(result.get(JAVA_LONG, 0));
        }
        try {
            return new Event(
                    rdma_cm_event.event(event),
                    rdma_cm_event.status(event),
                    rdma_cm_event.id(event).address(),
                    rdma_cm_event.listen_id(event).address(),
                    decode(rdma_cm_event.param.conn(rdma_cm_event.param(event))));
        } finally {
            Results.status(ackCmEvent, event.address(), 0, 0);
        }
    }

    @Override
    public long createId(long channel) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment id = arena.allocate(JAVA_LONG);
            createId.call(channel, id.address(), 0, Rdmacm.RDMA_PS_TCP(), 0, 0);
            return id.get(JAVA_LONG, 0);
        }
    }

    @Override
    public void destroyId(long id) {
        Results.status(destroyId, id, 0, 0);
    }

    @Override
    public Route route(long id) {
        MemorySegment state = ALL.asSlice(id);
        MemorySegment addresses = rdma_route.addr(rdma_cm_id.route(state));
        InetSocketAddress remote = address(rdma_addr.dst_storage(addresses));
        return new Route(
                rdma_cm_id.verbs(state).address(),
                Byte.toUnsignedInt(rdma_cm_id.port_num(state)),
                address(rdma_addr.src_storage(addresses)),
                remote == null || remote.getAddress().isAnyLocalAddress() ? null : remote);
    }

    @Override
    public void bind(long id, InetSocketAddress address) {
        try (Arena arena = Arena.ofConfined()) {
            Results.status(bindAddr, id, SocketAddresses.encode(address, arena).address(), 0);
        }
    }

    @Override
    public void listen(long id, int backlog) {
        Results.status(listen, id, backlog, 0);
    }

    @Override
    public void resolveAddress(long id, InetSocketAddress remote, int timeoutMillis) {
        try (Arena arena = Arena.ofConfined()) {
            resolveAddr.call(id, 0, SocketAddresses.encode(remote, arena).address(), timeoutMillis, 0, 0);
        }
    }

    @Override
    public void resolveRoute(long id, int timeoutMillis) {
        Results.status(resolveRoute, id, timeoutMillis, 0);
    }

    @Override
    public QueuePair createQueuePair(
            long id, long domain, long sends, long receives, long sharedQueue, Capacities wanted) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_init_attr.allocate(arena);
            ibv_qp_init_attr.qp_type(attributes, Ibverbs.IBV_QPT_RC());
            ibv_qp_init_attr.send_cq(attributes, MemorySegment.ofAddress(sends));
            ibv_qp_init_attr.recv_cq(attributes, MemorySegment.ofAddress(receives));
            ibv_qp_init_attr.srq(attributes, MemorySegment.ofAddress(sharedQueue));
            MemorySegment sizes = ibv_qp_init_attr.cap(attributes);
            ibv_qp_cap.max_send_wr(sizes, wanted.sendDepth());
            ibv_qp_cap.max_recv_wr(sizes, wanted.receiveDepth());
            ibv_qp_cap.max_send_sge(sizes, wanted.sendBuffers());
            ibv_qp_cap.max_recv_sge(sizes, wanted.receiveBuffers());
            ibv_qp_cap.max_inline_data(sizes, wanted.inlineBytes());
            Results.status(createQp, id, domain, attributes.address());
            MemorySegment queuePair = rdma_cm_id.qp(ALL.asSlice(id));
            return new QueuePair(
                    queuePair.address(),
                    ibv_qp.qp_num(queuePair),
                    new Capacities(
                            ibv_qp_cap.max_send_wr(sizes),
                            ibv_qp_cap.max_recv_wr(sizes),
                            ibv_qp_cap.max_send_sge(sizes),
                            ibv_qp_cap.max_recv_sge(sizes),
                            ibv_qp_cap.max_inline_data(sizes)));
        }
    }

    @Override
    public void destroyQueuePair(long id) {
        Results.none(destroyQp, id, 0);
    }

    @Override
    public void connect(long id, Parameters parameters) {
        try (Arena arena = Arena.ofConfined()) {
            Results.status(connect, id, encode(parameters, arena).address(), 0);
        }
    }

    @Override
    public void accept(long id, Parameters parameters) {
        try (Arena arena = Arena.ofConfined()) {
            Results.status(accept, id, encode(parameters, arena).address(), 0);
        }
    }

    @Override
    public void reject(long id, byte[] privateData) {
        try (Arena arena = Arena.ofConfined()) {
            Results.status(
                    reject, id, arena.allocateFrom(JAVA_BYTE, privateData).address(), privateData.length);
        }
    }

    @Override
    public void disconnect(long id) {
        Results.status(disconnect, id, 0, 0);
    }

    private static @Nullable InetSocketAddress address(MemorySegment storage) {
        boolean unspecified = storage.get(JAVA_SHORT, 0) == 0;
        return unspecified ? null : SocketAddresses.decode(storage);
    }

    private static MemorySegment encode(Parameters parameters, Arena arena) {
        MemorySegment encoded = rdma_conn_param.allocate(arena);
        rdma_conn_param.private_data(encoded, arena.allocateFrom(JAVA_BYTE, parameters.privateData()));
        rdma_conn_param.private_data_len(encoded, (byte) parameters.privateData().length);
        rdma_conn_param.responder_resources(encoded, (byte) parameters.incomingReads());
        rdma_conn_param.initiator_depth(encoded, (byte) parameters.outgoingReads());
        rdma_conn_param.retry_count(encoded, (byte) parameters.retries());
        rdma_conn_param.rnr_retry_count(encoded, (byte) parameters.notReadyRetries());
        return encoded;
    }

    private static Parameters decode(MemorySegment encoded) {
        MemorySegment data = rdma_conn_param.private_data(encoded);
        int length = data.address() == 0 ? 0 : Byte.toUnsignedInt(rdma_conn_param.private_data_len(encoded));
        return new Parameters(
                data.asSlice(0, length).toArray(JAVA_BYTE),
                Byte.toUnsignedInt(rdma_conn_param.responder_resources(encoded)),
                Byte.toUnsignedInt(rdma_conn_param.initiator_depth(encoded)),
                rdma_conn_param.retry_count(encoded),
                rdma_conn_param.rnr_retry_count(encoded));
    }
}
