package io.gatun.verbs;

import io.gatun.bindings.linux.Errno;
import io.gatun.bindings.rdma.RdmaCm;

/** Something that happened to an {@link Endpoint}. It is already acknowledged. Immutable. */
public final class ConnectionEvent {
    /** In the order of {@code enum rdma_cm_event_type}. */
    public enum Type {
        ADDRESS_RESOLVED,
        ADDRESS_ERROR,
        ROUTE_RESOLVED,
        ROUTE_ERROR,
        /** A listener has a caller. The event's endpoint is new: accept it, or reject or close it. */
        CONNECT_REQUEST,
        CONNECT_RESPONSE,
        CONNECT_ERROR,
        UNREACHABLE,
        REJECTED,
        ESTABLISHED,
        /** Call {@link Endpoint#disconnect()} to flush the queue pair, or close the endpoint. */
        DISCONNECTED,
        /** Close the endpoint: the adapter's driver waits for that. */
        DEVICE_REMOVAL,
        MULTICAST_JOIN,
        MULTICAST_ERROR,
        ADDRESS_CHANGE,
        TIMEWAIT_EXIT,
        /** An event of a newer library. */
        OTHER;

        static Type of(int code) {
            Type[] all = values();
            return code >= 0 && code < all.length ? all[code] : OTHER;
        }

        /** Whether a connection, or the attempt at one, goes on as before. */
        public boolean isAdvisory() {
            return this == ADDRESS_CHANGE || this == TIMEWAIT_EXIT || this == OTHER;
        }
    }

    private static final int NO_LISTENER = 8; // InfiniBand's "invalid service id".

    /** Whose event it is: the listener for a request. */
    final Endpoint addressee;

    private final Endpoint endpoint;
    private final RdmaCm.Event event;

    ConnectionEvent(RdmaCm.Event event, Endpoint endpoint, Endpoint addressee) {
        this.event = event;
        this.endpoint = endpoint;
        this.addressee = addressee;
    }

    public Type type() {
        return Type.of(event.type());
    }

    /** 0, a negated error number, or the network's reason for a rejection. */
    public int status() {
        return event.status();
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    /** What the peer gave to connect, accept or reject. The network may pad it with zeros. */
    public byte[] privateData() {
        return event.parameters().privateData().clone();
    }

    @Override
    public String toString() {
        String text = endpoint.where() + ": " + type();
        int status = status();
        if (status < 0) {
            return text + ", " + Errno.describe(-status);
        }
        if (type() == Type.REJECTED && status == NO_LISTENER) {
            return text + ", nothing listens there";
        }
        return status == 0 ? text : text + ", status " + status;
    }
}
