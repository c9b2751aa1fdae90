package io.gatun.mpi.checks;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.IntBuffer;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Prequest;
import mpi.Request;
import mpi.Status;

final class RequestChecks extends Checks {
    RequestChecks() throws MPIException {}

    private Request receive(int tag) throws MPIException {
        return world.iRecv(new int[1], 1, MPI.INT, previous, tag);
    }

    /** Sends once all ranks have finished what they check before it. */
    private void send(int tag) throws MPIException {
        world.barrier();
        world.send(new int[1], 1, MPI.INT, next, tag);
    }

    public void formsOfWaitAndTestReportEachRequestOnce() throws MPIException {
        Request[] requests = {receive(0), MPI.REQUEST_NULL, receive(2), null, receive(4)};
        assertThat(requests[0].testStatus()).isNull();
        assertThat(Request.testAny(requests)).isEqualTo(MPI.UNDEFINED);
        assertThat(Request.testAnyStatus(requests)).isNull();
        assertThat(Request.testSome(requests)).isEmpty();
        send(2);
        Status status = Request.waitAnyStatus(requests);
        assertThat(new int[] {status.getIndex(), status.getTag()}).containsExactly(2, 2);
        assertThat(requests[2].isNull()).isTrue();
        send(4);
        assertThat(Request.waitSome(requests)).containsExactly(4);
        assertThat(Request.testAllStatus(requests)).isNull();
        send(0);
        while (requests[0].getStatus() == null) {
            Thread.onSpinWait();
        }
        assertThat(Request.testAllStatus(requests)).extracting(Status::getTag).containsExactly(0, -1, -1, -1, -1);

        assertThat(Request.waitAny(requests)).isEqualTo(MPI.UNDEFINED);
        assertThat(Request.testAnyStatus(requests).getIndex()).isEqualTo(MPI.UNDEFINED);
        assertThat(Request.waitSome(requests)).isNull();
        assertThat(requests[0].test()).isTrue();
        requests[0].waitFor();
        requests[0].free();
        requests[0].free();
    }

    public void aCancelledReceiveTakesNothing() throws MPIException {
        Request request = receive(6);
        request.cancel();
        assertThat(request.waitStatus().isCancelled()).isTrue();
        send(6);
        assertThat(receive(6).waitStatus().isCancelled()).isFalse();
    }

    private interface Wait {
        /** Null if the request has not ended. */
        Status on(Request[] one) throws MPIException;
    }

    public void anotherThreadCancelsAReceiveInEveryFormOfWait() throws Exception {
        List<Wait> forms = List.of(
                one -> one[0].waitStatus(),
                one -> one[0].testStatus(),
                one -> one[0].getStatus(),
                Request::waitAnyStatus,
                Request::testAnyStatus,
                one -> first(Request.waitAllStatus(one)),
                one -> first(Request.testAllStatus(one)),
                one -> first(Request.waitSomeStatus(one)),
                one -> first(Request.testSomeStatus(one)));
        Prequest persistent = world.recvInit(new int[1], 1, MPI.INT, MPI.ANY_SOURCE, 9);
        for (Wait form : forms) {
            cancelWhileWaiting(receive(9), form);
            persistent.start();
            cancelWhileWaiting(persistent, form);
            persistent.waitFor();
        }
        assertFails(MPI.ERR_REQUEST, MPI.REQUEST_NULL::cancel);
    }

    private static Status first(Status[] statuses) {
        return statuses == null || statuses.length == 0 ? null : statuses[0];
    }

    private static void cancelWhileWaiting(Request request, Wait form) throws Exception {
        FutureTask<Status> listener = new FutureTask<>(() -> {
            Status status = null;
            while (status == null) {
                status = form.on(new Request[] {request});
            }
            return status;
        });
        Thread.ofPlatform().daemon().start(listener);
        Thread.sleep(5);
        request.cancel();
        assertThat(listener.get(1, TimeUnit.MINUTES).isCancelled()).isTrue();
        request.cancel(); // As if the listener had won the race.
    }

    public void waitAllFinishesTheOthersWhenOneFails() throws MPIException {
        Request[] requests = {world.iRecv(new int[0], 0, MPI.INT, previous, 0), receive(1)};
        send(0);
        send(1);
        assertFails(MPI.ERR_IN_STATUS, () -> Request.waitAll(requests), "MPI_ERR_TRUNCATE");
        assertThat(requests).allMatch(Request::isNull);
    }

    public void persistentRequestsReadTheBufferAtEachStart() throws MPIException {
        IntBuffer out = MPI.newIntBuffer(1);
        int[] in = new int[4];
        Datatype one = committed(Datatype.createContiguous(1, MPI.INT));
        Prequest[] requests = new Prequest[8];
        for (int i = 0; i < 4; i++) {
            requests[i] = world.recvInit(MPI.slice(in, i), 1, one, previous, i);
        }
        requests[4] = world.sendInit(out, 1, one, next, 0);
        requests[5] = world.bSendInit(out, 1, one, next, 1);
        requests[6] = world.sSendInit(out, 1, one, next, 2);
        requests[7] = world.rSendInit(out, 1, one, next, 3);
        one.free();
        for (int round = 1; round <= 3; round++) {
            out.put(0, round);
            Prequest.startAll(requests);
            assertFails(MPI.ERR_REQUEST, requests[0]::start);
            Request.waitAll(requests);
            assertThat(in).containsOnly(round);
        }
        assertThat(requests).noneMatch(Request::isNull);
        requests[0].free();
        assertThat(requests[0].isNull()).isTrue();
    }

    public void aFreedSendHoldsItsBuffer() throws MPIException {
        int[] expected = ints(300_000, i -> i);
        world.iSend(MPI.newIntBuffer(expected.length).put(expected), expected.length, MPI.INT, next, 0)
                .free();
        for (int i = 0; i < 3; i++) {
            System.gc();
            MPI.newIntBuffer(expected.length).put(ints(expected.length, _ -> -1));
        }
        world.barrier();
        int[] got = new int[expected.length];
        world.recv(got, got.length, MPI.INT, previous, 0);
        assertThat(got).isEqualTo(expected);
    }

    public void aFreedReceiveStillFillsABooleanArray() throws MPIException {
        boolean[] got = new boolean[1];
        world.iRecv(got, 1, MPI.BOOLEAN, previous, 0).free();
        world.send(new boolean[] {true}, 1, MPI.BOOLEAN, next, 0);
        long start = System.nanoTime();
        while (!got[0] && System.nanoTime() - start < TimeUnit.MINUTES.toNanos(1)) {
            world.iProbe(previous, 1);
            Thread.yield();
        }
        assertThat(got).containsExactly(true);
    }
}
