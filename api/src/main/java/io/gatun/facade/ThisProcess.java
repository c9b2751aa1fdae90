package io.gatun.facade;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What MPI's static APIs ask of the whole JVM. Any thread may call. */
public final class ThisProcess {
    private ThisProcess() {}

    /** The kernel's name for this host; asking {@code InetAddress} would need a name server. */
    public static String hostName() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException e) {
            throw new GatunException(Kind.RESOURCE, "cannot read the name of this host: " + e, e);
        }
    }

    /** A new communicator of this rank alone. */
    public static Communicator alone(Gatun job) {
        Communicator world = job.world();
        return world.createGroup(world.group().include(world.rank()), 0).orElseThrow();
    }

    /** Ends every rank, and this JVM without its shutdown hooks, which might wait for the ranks. */
    public static synchronized void abort(Gatun job, int status, String reason) {
        System.out.flush();
        System.err.flush();
        try {
            job.abort(status, reason);
        } finally {
            Runtime.getRuntime().halt(status);
        }
    }
}
