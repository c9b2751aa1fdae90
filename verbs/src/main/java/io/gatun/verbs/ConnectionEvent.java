package io.gatun.verbs;

import io.gatun.bindings.linux.Errno;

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

    private final Type type;
    private final int status;
    private final Endpoint endpoint;
    private final byte[] privateData;

    ConnectionEvent(Type type, int status, Endpoint endpoint, Endpoint addressee, byte[] privateData) {
        this.type = type;
        this.status = status;
        this.endpoint = endpoint;
        this.addressee = addressee;
        this.privateData = privateData;
    }

    public Type type() {
        return type;
    }

    /** 0, a negated error number, or the network's reason for a rejection. */
    public int status() {
        return status;
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    /** What the peer gave to connect, accept or reject. The network may pad it with zeros. */
    public byte[] privateData() {
        return privateData.clone();
    }

    @Override
    public String toString() {
        String text = endpoint.where() + ": " + type;
        if (status < 0) {
            return text + ", " + Errno.describe(-status);
        }
        if (type == Type.REJECTED && status == NO_LISTENER) {
            return text + ", nothing listens there";
        }
        return status == 0 ? text : text + ", status " + status;
    }
}
