package io.gatun.core.network;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Tells hosts apart where their names cannot: a host is one network namespace of one running kernel. Any thread may
 * call.
 */
public final class HostKey {
    private HostKey() {}

    /** Text without spaces or commas that is equal in processes that share a loopback interface.  */
    public static String local() {
        try {
            return kernel() + "/" + Files.readSymbolicLink(Path.of("/proc/thread-self/ns/net"));
        } catch (IOException e) {
            throw unknown(e);
        }
    }

    /** Text without spaces or commas that is equal in processes that share CPUs.  */
    public static String kernel() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
        } catch (IOException e) {
            throw unknown(e);
        }
    }

    /** The kernel's name for this host; asking {@code InetAddress} would need a name server. */
    public static String name() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException e) {
            throw unknown(e);
        }
    }

    private static GatunException unknown(IOException cause) {
        return new GatunException(Kind.STARTUP, "cannot tell which host this is; is /proc mounted? " + cause, cause);
    }
}
