package io.gatun.mpj.checks;

import static mpi.MPI.INT;
import static mpi.MPI.OBJECT;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import mpi.Intracomm;
import mpi.MPI;
import mpi.Prequest;
import mpi.Request;
import mpi.Status;

class ThreadChecks extends Checks {
    private static final Executor NEW_THREAD =
            task -> Thread.ofPlatform().daemon().start(task);

    private final int[] out = new int[200_000];
    private final int[] in = new int[200_000];
    private final Object[] objects = new Object[size];

    /** Rank 0 comes late, and all others get an interrupt: first one that is pending, then one while they wait. */
    public void noCallEndsAtAnInterrupt() throws InterruptedException {
        for (var call : callsThatWait().entrySet()) {
            for (boolean pending : new boolean[] {true, false}) {
                world.Barrier();
                Thread caller = Thread.currentThread();
                CompletableFuture<?> interrupt = CompletableFuture.completedFuture(null);
                if (rank == 0) {
                    Thread.sleep(6);
                } else if (pending) {
                    caller.interrupt();
                } else {
                    interrupt = CompletableFuture.runAsync(
                            caller::interrupt, CompletableFuture.delayedExecutor(2, TimeUnit.MILLISECONDS, NEW_THREAD));
                }
                call.getValue().run();
                interrupt.join();
                assertThat(Thread.interrupted()).as(call.getKey()).isEqualTo(rank != 0);
            }
        }
    }

    private Map<String, Runnable> callsThatWait() {
        Map<String, Runnable> calls = new LinkedHashMap<>();
        calls.put("Send", afterPosting(() -> world.Send(out, 0, out.length, INT, right, 0)));
        calls.put("Ssend", afterPosting(() -> world.Ssend(out, 0, 1, INT, right, 0)));
        calls.put("Buffer_detach", afterPosting(() -> {
            MPI.Buffer_attach(new byte[1 << 20]);
            world.Bsend(out, 0, out.length, INT, right, 0);
            MPI.Buffer_detach();
        }));
        calls.put("Recv", afterSending(() -> world.Recv(in, 0, 1, INT, left, 0)));
        calls.put("Probe", afterSending(() -> world.Recv(in, 0, 1, INT, world.Probe(left, 0).source, 0)));
        calls.put("Wait", afterSending(() -> receives()[0].Wait()));
        calls.put("Waitany", afterSending(() -> Request.Waitany(receives())));
        calls.put("Waitsome", afterSending(() -> Request.Waitsome(receives())));
        calls.put("Waitall", afterSending(() -> Request.Waitall(receives())));
        calls.put("Sendrecv", () -> world.Sendrecv(out, 0, 1, INT, right, 0, in, 0, 1, INT, left, 0));
        calls.put("objects", () -> world.Sendrecv_replace(objects, 0, 1, OBJECT, right, 0, left, 0));
        calls.put("Barrier", world::Barrier);
        calls.put("Bcast", () -> world.Bcast(in, 0, in.length, INT, 0));
        calls.put("Bcast of objects", () -> world.Bcast(objects, 0, 1, OBJECT, 0));
        calls.put("Alltoall", () -> world.Alltoall(out, 0, 1, INT, in, 0, 1, INT));
        calls.put("Alltoall of objects", () -> world.Alltoall(objects, 0, 1, OBJECT, objects, 0, 1, OBJECT));
        calls.put("Allreduce", () -> world.Allreduce(out, 0, in, 0, 1, INT, MPI.SUM));
        calls.put("Split", () -> world.Split(0, -rank).Free());
        calls.put("Create", () -> world.Create(world.Group()).Free());
        calls.put(
                "Create_cart",
                () -> world.Create_cart(new int[] {size}, new boolean[1], false).Free());
        if (size > 1) {
            Intracomm side = world.Split(Math.min(rank, 1), 0);
            calls.put(
                    "Create_intercomm and Merge",
                    () -> world.Create_intercomm(side, 0, rank == 0 ? 1 : 0, 0)
                            .Merge(false)
                            .Free());
        }
        return calls;
    }

    private Request[] receives() {
        return new Request[] {world.Irecv(in, 0, 1, INT, MPI.ANY_SOURCE, 0)};
    }

    private Runnable afterSending(Runnable receive) {
        return () -> {
            world.Send(out, 0, 1, INT, right, 0);
            receive.run();
        };
    }

    private Runnable afterPosting(Runnable send) {
        return () -> {
            Request receive = world.Irecv(in, 0, in.length, INT, left, 0);
            send.run();
            receive.Wait();
        };
    }

    public void anotherThreadCancelsAReceiveInEveryFormOfWait() throws Exception {
        List<Function<Request[], Status>> forms = List.of(
                one -> one[0].Wait(),
                one -> one[0].Test(),
                Request::Waitany,
                Request::Testany,
                one -> first(Request.Waitall(one)),
                one -> first(Request.Testall(one)),
                one -> first(Request.Waitsome(one)),
                one -> first(Request.Testsome(one)));
        Prequest persistent = world.Recv_init(in, 0, 1, INT, left, 9);
        for (var form : forms) {
            cancelWhileWaiting(world.Irecv(in, 0, 1, INT, MPI.ANY_SOURCE, 9), form);
            cancelWhileWaiting(world.Irecv(objects, 0, 1, OBJECT, MPI.ANY_SOURCE, 9), form);
            persistent.Start();
            cancelWhileWaiting(persistent, form);
        }
    }

    private static Status first(Status[] statuses) {
        return statuses == null || statuses.length == 0 ? null : statuses[0];
    }

    private static void cancelWhileWaiting(Request request, Function<Request[], Status> form) throws Exception {
        CompletableFuture<Status> listener = CompletableFuture.supplyAsync(
                () -> {
                    Status status = null;
                    while (status == null) {
                        status = form.apply(new Request[] {request});
                    }
                    return status;
                },
                NEW_THREAD);
        Thread.sleep(5);
        request.Cancel();
        assertThat(listener.get(1, TimeUnit.MINUTES).Test_cancelled()).isTrue();
    }
}
