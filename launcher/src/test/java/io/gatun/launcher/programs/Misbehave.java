package io.gatun.launcher.programs;

import io.gatun.Gatun;
import io.gatun.core.GatunException;
import java.util.concurrent.locks.LockSupport;

/** Every rank prints its process id. Then rank 1 fails in the way named, while the others wait for it. */
public final class Misbehave {
    private Misbehave() {}

    public static void main(String[] args) {
        String way = args[0];
        System.out.println(ProcessHandle.current().pid());
        Thread.ofPlatform().start(Misbehave::sleep);
        boolean culprit = "1".equals(System.getenv("OMPI_COMM_WORLD_RANK"));
        if (culprit && way.equals("throw-early")) {
            throw new IllegalStateException("boom");
        } else if (culprit && way.equals("never-join")) {
            System.exit(0);
        }
        try (Gatun job = Gatun.init()) {
            job.world().barrier();
            if (job.world().rank() == 1) {
                fail(job, way);
            } else if (way.equals("survive")) {
                survive(job);
            } else if (way.equals("abort-74") || way.equals("leave-then-exit")) {
                abortAfterPeer(job, way.equals("leave-then-exit"));
            } else if (way.equals("stubborn")) {
                Runtime.getRuntime().addShutdownHook(new Thread(Misbehave::sleep));
                sleep();
            }
            job.world().barrier();
        }
    }

    private static void fail(Gatun job, String way) {
        System.out.println("failing at " + System.currentTimeMillis());
        switch (way) {
            case "throw" -> throw new IllegalStateException("boom");
            case "halt", "survive", "stubborn" -> Runtime.getRuntime().halt(3);
            case "exit" -> System.exit(0);
            case "abort" -> job.abort(42, "no convergence");
            case "abort-74" -> job.abort(74, "as MPI_ERR_PROC_ABORTED");
            case "leave-then-exit" -> {
                job.close();
                LockSupport.parkNanos(300_000_000);
                System.exit(3);
            }
            default -> {}
        }
        sleep();
    }

    private static void survive(Gatun job) {
        try {
            job.world().broadcast(0, 1);
        } catch (GatunException e) {
            // Longer than the launcher would let it live without recovery.
            LockSupport.parkNanos(1_000_000_000);
            System.out.println("survived " + e.kind());
            job.close();
            System.exit(0);
        }
    }

    private static void abortAfterPeer(Gatun job, boolean givesCause) {
        try {
            job.world().broadcast(0, 1);
        } catch (GatunException e) {
            job.abort(5, "rank 1 is gone", givesCause ? e : null);
            sleep();
        }
    }

    private static void sleep() {
        while (true) {
            LockSupport.park();
        }
    }
}
