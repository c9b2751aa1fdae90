package io.gatun.bindings.rdma;

import static io.gatun.bindings.linux.RawMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.generated.ibverbs.Ibverbs;
import io.gatun.bindings.generated.ibverbs.ibv_async_event;
import io.gatun.bindings.generated.ibverbs.ibv_comp_channel;
import io.gatun.bindings.generated.ibverbs.ibv_context;
import io.gatun.bindings.generated.ibverbs.ibv_device;
import io.gatun.bindings.generated.ibverbs.ibv_device_attr;
import io.gatun.bindings.generated.ibverbs.ibv_mr;
import io.gatun.bindings.generated.ibverbs.ibv_port_attr;
import io.gatun.bindings.generated.ibverbs.ibv_qp_attr;
import io.gatun.bindings.generated.ibverbs.ibv_srq_attr;
import io.gatun.bindings.generated.ibverbs.ibv_srq_init_attr;
import io.gatun.bindings.linux.CFunction;
import io.gatun.bindings.linux.Descriptors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import org.jspecify.annotations.Nullable;

/** libibverbs itself. It reads no field that follows a {@code pthread_mutex_t}, whose size differs on AArch64. */
final class NativeIbVerbs implements IbVerbs {
    /** Newer libraries may fill in more of an output structure than the generated layout knows. */
    private static final long SPARE_BYTES = 256;

    private final SymbolLookup library = SymbolLookup.libraryLookup("libibverbs.so.1", Arena.global());
    private final CFunction getDeviceName = CFunction.returningLong(library, "ibv_get_device_name");
    private final CFunction queryDevice = CFunction.returningInt(library, "ibv_query_device");
    private final CFunction queryPort = CFunction.returningInt(library, "ibv_query_port");
    private final CFunction getAsyncEvent = CFunction.returningInt(library, "ibv_get_async_event");
    private final CFunction ackAsyncEvent = CFunction.returningInt(library, "ibv_ack_async_event");
    private final CFunction eventTypeStr = CFunction.returningLong(library, "ibv_event_type_str");
    private final CFunction allocPd = CFunction.returningLong(library, "ibv_alloc_pd");
    private final CFunction deallocPd = CFunction.returningInt(library, "ibv_dealloc_pd");
    private final CFunction regMr = CFunction.returningLong(library, "ibv_reg_mr");
    private final CFunction deregMr = CFunction.returningInt(library, "ibv_dereg_mr");
    private final CFunction createCompChannel = CFunction.returningLong(library, "ibv_create_comp_channel");
    private final CFunction destroyCompChannel = CFunction.returningInt(library, "ibv_destroy_comp_channel");
    private final CFunction getCqEvent = CFunction.returningInt(library, "ibv_get_cq_event");
    private final CFunction ackCqEvents = CFunction.returningInt(library, "ibv_ack_cq_events");
    private final CFunction createCq = CFunction.returningLong(library, "ibv_create_cq");
    private final CFunction destroyCq = CFunction.returningInt(library, "ibv_destroy_cq");
    private final CFunction createSrq = CFunction.returningLong(library, "ibv_create_srq");
    private final CFunction destroySrq = CFunction.returningInt(library, "ibv_destroy_srq");
    private final CFunction modifyQp = CFunction.returningInt(library, "ibv_modify_qp");

    @Override
    public DeviceAttributes queryDevice(long context) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment device = ibv_context.device(ALL.asSlice(context));
            MemorySegment limits = arena.allocate(ibv_device_attr.sizeof() + SPARE_BYTES, Long.BYTES);
            Results.status(queryDevice, context, limits.address(), 0);
            long maxRegionBytes = ibv_device_attr.max_mr_size(limits);
            return new DeviceAttributes(
                    ALL.getString(Results.pointer(getDeviceName, device.address())),
                    ibv_device_attr.fw_ver(limits).getString(0),
                    ibv_device.transport_type(device) == Ibverbs.IBV_TRANSPORT_IWARP(),
                    Byte.toUnsignedInt(ibv_device_attr.phys_port_cnt(limits)),
                    maxRegionBytes < 0 ? Long.MAX_VALUE : maxRegionBytes,
                    ibv_device_attr.max_qp(limits),
                    ibv_device_attr.max_qp_wr(limits),
                    ibv_device_attr.max_sge(limits),
                    ibv_device_attr.max_cqe(limits),
                    ibv_device_attr.max_srq(limits) == 0 ? 0 : ibv_device_attr.max_srq_wr(limits),
                    ibv_device_attr.max_qp_rd_atom(limits),
                    ibv_device_attr.max_qp_init_rd_atom(limits),
                    ibv_device_attr.atomic_cap(limits) != Ibverbs.IBV_ATOMIC_NONE());
        }
    }

    @Override
    public PortAttributes queryPort(long context, int port) {
        try (Arena arena = Arena.ofConfined()) {
            // The exported function needs a zeroed structure, which the header's wrapper would see to.
            MemorySegment state = arena.allocate(ibv_port_attr.sizeof() + SPARE_BYTES, Long.BYTES);
            Results.status(queryPort, context, port, state.address());
            return new PortAttributes(
                    ibv_port_attr.state(state),
                    ibv_port_attr.link_layer(state) == Ibverbs.IBV_LINK_LAYER_ETHERNET(),
                    128 << ibv_port_attr.active_mtu(state), // IBV_MTU_256 is 1.
                    Integer.toUnsignedLong(ibv_port_attr.max_msg_sz(state)));
        }
    }

    @Override
    public DataPath dataPath(long context) {
        return new NativeDataPath(ibv_context.ops(ALL.asSlice(context)));
    }

    @Override
    public @Nullable String nextDeviceEvent(long context) {
        Descriptors.setNonBlocking(ibv_context.async_fd(ALL.asSlice(context)));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment event = ibv_async_event.allocate(arena);
            if (!Results.event(getAsyncEvent, context, event.address(), 0)) {
                return null;
            }
            Results.none(ackAsyncEvent, event.address(), 0);
            return ALL.getString(Results.pointer(eventTypeStr, ibv_async_event.event_type(event)));
        }
    }

    @Override
    public long allocateDomain(long context) {
        return Results.pointer(allocPd, context);
    }

    @Override
    public void freeDomain(long domain) {
        Results.status(deallocPd, domain, 0, 0);
    }

    @Override
    public Registration register(long domain, long address, long bytes, int access) {
        MemorySegment region = ALL.asSlice(Results.pointer(regMr, domain, address, bytes, access, 0));
        return new Registration(region.address(), ibv_mr.lkey(region), ibv_mr.rkey(region));
    }

    @Override
    public void deregister(long region) {
        Results.status(deregMr, region, 0, 0);
    }

    @Override
    public Channel createCompletionChannel(long context) {
        long channel = Results.pointer(createCompChannel, context);
        int descriptor = ibv_comp_channel.fd(ALL.asSlice(channel));
        Descriptors.setNonBlocking(descriptor);
        return new Channel(channel, descriptor);
    }

    @Override
    public void destroyCompletionChannel(long channel) {
        Results.status(destroyCompChannel, channel, 0, 0);
    }

    @Override
    public long nextCompletionEvent(long channel) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment queueAndContext = arena.allocate(JAVA_LONG, 2);
            long address = queueAndContext.address();
            if (!Results.event(getCqEvent, channel, address, address + Long.BYTES)) {
                return 0;
            }
            long queue = queueAndContext.get(JAVA_LONG, 0);
            Results.none(ackCqEvents, queue, 1);
            return queue;
        }
    }

    @Override
    public long createCompletionQueue(long context, int entries, long channel) {
        return Results.pointer(createCq, context, entries, 0, channel, 0);
    }

    @Override
    public void destroyCompletionQueue(long queue) {
        Results.status(destroyCq, queue, 0, 0);
    }

    @Override
    public long createSharedQueue(long domain, int depth, int buffers) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_srq_init_attr.allocate(arena);
            ibv_srq_attr.max_wr(ibv_srq_init_attr.attr(attributes), depth);
            ibv_srq_attr.max_sge(ibv_srq_init_attr.attr(attributes), buffers);
            return Results.pointer(createSrq, domain, attributes.address(), 0, 0, 0);
        }
    }

    @Override
    public void destroySharedQueue(long queue) {
        Results.status(destroySrq, queue, 0, 0);
    }

    @Override
    public void setNotReadyDelay(long queuePair, int code) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.min_rnr_timer(attributes, (byte) code);
            Results.status(modifyQp, queuePair, attributes.address(), Ibverbs.IBV_QP_MIN_RNR_TIMER());
        }
    }
}
