package io.gatun.bindings.linux;

import io.gatun.bindings.generated.libc.Libc;
import java.lang.foreign.MemorySegment;

/** What TCP and Unix sockets share. All are non-blocking, and kept from child processes. */
final class Sockets {
    static final CFunction ACCEPT = CFunction.returningInt("accept4");
    static final CFunction CONNECT = CFunction.returningInt("connect");
    static final CFunction GETSOCKOPT = CFunction.returningInt("getsockopt");

    private static final int FLAGS = Libc.SOCK_NONBLOCK() | Libc.SOCK_CLOEXEC();
    private static final CFunction SOCKET = CFunction.returningInt("socket");
    private static final CFunction BIND = CFunction.returningInt("bind");
    private static final CFunction LISTEN = CFunction.returningInt("listen");

    private Sockets() {}

    static int open(int family, int type) {
        return (int) SOCKET.call(family, type | FLAGS, 0);
    }

    /** Closes the socket if it cannot listen there. */
    static void listen(int socket, MemorySegment address) {
        try {
            BIND.call(socket, address.address(), address.byteSize());
            LISTEN.call(socket, Libc.SOMAXCONN(), 0);
        } catch (ErrnoException e) {
            Descriptors.close(socket);
            throw e;
        }
    }

    /** The next connection, or {@code -errno}. One whose caller has given up counts as none. */
    static long accept(int listener) {
        long result = ACCEPT.attempt(listener, 0, 0, FLAGS, 0, 0);
        return result == -Libc.ECONNABORTED() ? -Errno.EAGAIN : result;
    }
}
