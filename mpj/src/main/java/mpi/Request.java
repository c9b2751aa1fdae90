package mpi;

import io.gatun.Requests;
import io.gatun.core.GatunException;
import io.gatun.core.PendingFailureException;
import io.gatun.facade.Arguments;
import io.gatun.facade.Wildcards;
import io.gatun.internal.Interrupts;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking operation, which goes on whether or not anyone waits. It becomes a null request once a wait or test has
 * reported its end. One thread at a time may wait for it or test it, and another may cancel it meanwhile. A receive from
 * {@link MPI#ANY_SOURCE} reports the death of a rank and stays active. The methods that take arrays skip null entries
 * and null requests.
 */
public class Request {
    @Nullable
    Transfer transfer;

    Request(@Nullable Transfer transfer) {
        this.transfer = transfer;
    }

    public boolean Is_null() {
        return transfer == null;
    }

    public Status Wait() {
        Transfer active = transfer;
        if (active == null) {
            return new Status();
        }
        boolean pending = false;
        try {
            Interrupts.await(active.operation);
            return active.deliver();
        } catch (GatunException e) {
            pending = e instanceof PendingFailureException;
            throw new MPIException(e);
        } finally {
            if (!pending) {
                transfer = null;
            }
        }
    }

    /** The status if the operation has ended, and else null. */
    public @Nullable Status Test() {
        Transfer active = transfer;
        return active == null || Requests.test(active.operation) ? Wait() : null;
    }

    /** Withdraws a receive that has not matched yet. Wait for it still, and ask {@link Status#Test_cancelled()}. */
    public void Cancel() {
        Transfer active = transfer;
        if (active != null) {
            active.operation.cancel();
        }
    }

    /** Gives up the handle. The operation still runs to its end, and a receive fills its array. */
    public void Free() {
        Transfer active = transfer;
        transfer = null;
        if (active != null) {
            try {
                active.abandon();
            } catch (GatunException e) {
                throw new MPIException(e);
            }
        }
    }

    /** Does nothing: the collector frees a request. */
    @Override
    @SuppressWarnings({"removal", "Finalize"}) // Programs call it, and the JVM ignores an empty one.
    public void finalize() {}

    /** The index in the status is {@link MPI#UNDEFINED} if all requests are null. */
    public static Status Waitany(@Nullable Request[] requests) {
        int index = awaitAny(requests);
        return finish(requests, index == Requests.NONE ? MPI.UNDEFINED : index);
    }

    /** Null unless a request has ended. */
    public static @Nullable Status Testany(@Nullable Request[] requests) {
        int index = Requests.testAny(operations(requests));
        return index == Requests.NONE ? null : finish(requests, index);
    }

    /**
     * Waits for all, even if some fail, and then throws the first failure. A death that a receive from {@link
     * MPI#ANY_SOURCE} reports ends the call at once, and no request changes.
     */
    public static Status[] Waitall(@Nullable Request[] requests) {
        Wildcards wildcards = null;
        for (Request request : given(requests)) {
            Transfer active = request == null ? null : request.transfer;
            if (active != null && active.wildcardOn != null) {
                wildcards = wildcards == null ? new Wildcards() : wildcards;
                wildcards.add(active.operation, active.wildcardOn);
            }
        }
        try {
            if (wildcards != null) {
                wildcards.await(Job.running().gatun());
            }
        } catch (GatunException e) {
            throw new MPIException(e);
        }
        return finishEach(requests, Arguments.indices(requests.length));
    }

    /** Null, and no request changes, unless all have ended. */
    public static Status @Nullable [] Testall(@Nullable Request[] requests) {
        try {
            return Requests.testAll(operations(requests)) ? Waitall(requests) : null;
        } catch (PendingFailureException e) {
            throw new MPIException(e);
        }
    }

    /** The statuses of all that have ended, which is at least one unless all requests are null. */
    public static Status[] Waitsome(@Nullable Request[] requests) {
        awaitAny(requests);
        return Testsome(requests);
    }

    public static Status[] Testsome(@Nullable Request[] requests) {
        return finishEach(requests, Requests.testSome(operations(requests)));
    }

    private static @Nullable Request[] given(@Nullable Request[] requests) {
        return MPIException.ifNull(requests, "the array of requests");
    }

    private static io.gatun.core.@Nullable Request[] operations(@Nullable Request[] requests) {
        io.gatun.core.@Nullable Request[] operations = new io.gatun.core.Request[given(requests).length];
        for (int i = 0; i < requests.length; i++) {
            Request request = requests[i];
            Transfer active = request == null ? null : request.transfer;
            operations[i] = active == null ? null : active.operation;
        }
        return operations;
    }

    private static int awaitAny(@Nullable Request[] requests) {
        try {
            return Wildcards.awaitFirst(Job.running().gatun(), operations(requests));
        } catch (GatunException e) {
            throw new MPIException(e);
        }
    }

    private static Status finish(@Nullable Request[] requests, int index) {
        Request request = index == MPI.UNDEFINED ? null : requests[index];
        Status status = request == null ? new Status() : request.Wait();
        status.index = index;
        return status;
    }

    private static Status[] finishEach(@Nullable Request[] requests, int[] indices) {
        Status[] statuses = new Status[indices.length];
        MPIException failure = null;
        for (int i = 0; i < indices.length; i++) {
            try {
                statuses[i] = finish(requests, indices[i]);
            } catch (MPIException e) {
                if (failure == null) {
                    failure = e;
                } else {
                    failure.addSuppressed(e);
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
        return statuses;
    }
}
