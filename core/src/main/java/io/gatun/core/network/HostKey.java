package io.gatun.core.network;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Tells hosts apart where their names cannot: a host is one network namespace of one running kernel. */
public final class HostKey {
    private HostKey() {}

    /** Text without spaces or commas that is equal in processes that share a loopback interface. Any thread. */
    public static String local() {
        try {
            String boot = Files.readString(Path.of("/proc/sys/kernel/random/boot_id"));
            return boot.strip() + "/" + Files.readSymbolicLink(Path.of("/proc/self/ns/net"));
        } catch (IOException e) {
            throw new GatunException(Kind.STARTUP, "cannot tell which host this is; is /proc mounted? " + e, e);
        }
    }
}
