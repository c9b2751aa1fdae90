package io.gatun;

import io.gatun.core.network.Membership;
import io.gatun.core.transport.Transport;
import io.gatun.core.transport.TransportHost;
import io.gatun.shm.ShmTransport;
import io.gatun.tcp.TcpTransport;
import io.gatun.verbs.transport.VerbsTransport;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A transport that a rank may open. Its classes and libraries are loaded only if it does. */
abstract class TransportKind {
    /** Best first. The first one works within a node, and the others over a network. */
    static final List<TransportKind> ALL = List.of(
            new TransportKind(ShmTransport.NAME) {
                @Override
                Transport open(TransportHost host, Membership membership) {
                    return new ShmTransport(host);
                }
            },
            new TransportKind(VerbsTransport.NAME) {
                @Override
                @Nullable
                String absence() {
                    return VerbsTransport.absence();
                }

                @Override
                Transport open(TransportHost host, Membership membership) {
                    return new VerbsTransport(host, membership);
                }
            },
            new TransportKind(TcpTransport.NAME) {
                @Override
                Transport open(TransportHost host, Membership membership) {
                    return new TcpTransport(host, membership);
                }
            });

    final String name;

    TransportKind(String name) {
        this.name = name;
    }

    /** What this host lacks for it, or null. */
    @Nullable
    String absence() {
        return null;
    }

    abstract Transport open(TransportHost host, Membership membership);
}
