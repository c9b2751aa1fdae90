package io.gatun.facade;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.network.HostKey;

/** What MPI's static APIs ask of the whole JVM. Any thread may call. */
public final class ThisProcess {
    private ThisProcess() {}

    public static String hostName() {
        return HostKey.name();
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
