package io.gatun.bindings.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.gatun.bindings.generated.libc.Libc;
import io.gatun.bindings.generated.libc.sockaddr_in;
import io.gatun.bindings.generated.libc.sockaddr_in6;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteOrder;

/** Converts between Java's socket addresses and {@code sockaddr_in} or {@code sockaddr_in6}. Any thread may call. */
public final class SocketAddresses {
    /** Room for either structure. */
    public static final long MAX_BYTES = sockaddr_in6.sizeof();

    private static final ValueLayout.OfShort PORT = JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN);
    // The family comes first in both structures, and then the port.
    private static final long PORT_OFFSET = sockaddr_in.sin_port$offset();

    private SocketAddresses() {}

    /** Takes a resolved address. */
    public static MemorySegment encode(InetSocketAddress address, Arena arena) {
        MemorySegment bytes = MemorySegment.ofArray(address.getAddress().getAddress());
        MemorySegment name;
        if (address.getAddress() instanceof Inet6Address six) {
            name = sockaddr_in6.allocate(arena);
            name.set(JAVA_SHORT, 0, (short) Libc.AF_INET6());
            sockaddr_in6.sin6_addr(name).copyFrom(bytes);
            sockaddr_in6.sin6_scope_id(name, six.getScopeId());
        } else {
            name = sockaddr_in.allocate(arena);
            name.set(JAVA_SHORT, 0, (short) Libc.AF_INET());
            sockaddr_in.sin_addr(name).copyFrom(bytes);
        }
        name.set(PORT, PORT_OFFSET, (short) address.getPort());
        return name;
    }

    public static InetSocketAddress decode(MemorySegment name) {
        boolean six = name.get(JAVA_SHORT, 0) == Libc.AF_INET6();
        byte[] bytes = (six ? sockaddr_in6.sin6_addr(name) : sockaddr_in.sin_addr(name)).toArray(JAVA_BYTE);
        int scope = six ? sockaddr_in6.sin6_scope_id(name) : 0;
        try {
            InetAddress address =
                    scope == 0 ? InetAddress.getByAddress(bytes) : Inet6Address.getByAddress(null, bytes, scope);
            return new InetSocketAddress(address, Short.toUnsignedInt(name.get(PORT, PORT_OFFSET)));
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }
}
