package io.gatun.bindings.linux;

import io.gatun.bindings.generated.libc.Libc;

/** For a socket that has a thread of its own to wait on it. Any thread may call. */
public final class BlockingSockets {
    private static final int SHUT_RDWR = 2;
    private static final CFunction SHUTDOWN = CFunction.returningInt("shutdown");

    private BlockingSockets() {}

    public static void setBlocking(int socket) {
        long flags = Descriptors.FCNTL.call(socket, Libc.F_GETFL(), 0);
        Descriptors.FCNTL.call(socket, Libc.F_SETFL(), flags & ~Libc.O_NONBLOCK());
    }

    /** Makes calls that wait on the socket return, which closing it does not. */
    public static void shutdown(int socket) {
        SHUTDOWN.attempt(socket, SHUT_RDWR, 0);
    }
}
