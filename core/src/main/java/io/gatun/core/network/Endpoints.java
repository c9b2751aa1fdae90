package io.gatun.core.network;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** Where a process listens. As text: its {@link HostKey}, then {@code ,10.0.0.1:4000,[fd00::1]:4001}. Immutable. */
public record Endpoints(String hostKey, List<InetSocketAddress> addresses) {
    /** Never asks a name server. Throws IllegalArgumentException if the text is not what {@link #toString} gives. */
    public static Endpoints parse(String text) {
        String[] parts = text.split(",", -1);
        List<InetSocketAddress> addresses = new ArrayList<>();
        for (int i = 1; i < parts.length; i++) {
            int colon = parts[i].lastIndexOf(':');
            addresses.add(new InetSocketAddress(
                    InetAddress.ofLiteral(parts[i].substring(0, Math.max(colon, 0))),
                    Integer.parseInt(parts[i].substring(colon + 1))));
        }
        return new Endpoints(parts[0], List.copyOf(addresses));
    }

    static String format(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(hostKey);
        for (InetSocketAddress address : addresses) {
            text.append(',').append(format(address));
        }
        return text.toString();
    }
}
