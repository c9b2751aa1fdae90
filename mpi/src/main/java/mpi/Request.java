package mpi;

import io.gatun.Requests;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.PendingFailureException;
import io.gatun.facade.Arguments;
import io.gatun.facade.JavaMemory;
import io.gatun.facade.Wildcards;
import io.gatun.internal.Interrupts;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking operation, which holds its buffers and goes on whether or not anyone waits. It becomes the null
 * request once a wait or test has reported its end. One thread at a time may wait for it or test it, and another may
 * cancel it meanwhile. A receive from {@link MPI#ANY_SOURCE} reports the death of a rank and stays active. In the methods
 * that take arrays, a request is active unless it is null, the null request, or a persistent one that is not started.
 */
public class Request implements Freeable {
    final Errors errors;
    private io.gatun.core.@Nullable Request active;
    private JavaMemory target = JavaMemory.NONE;

    /** The channel of a receive from any source, while it is active. */
    private @Nullable Channel wildcardOn;

    private boolean freed;

    /** A request that is not active. */
    Request(Errors errors) {
        this.errors = errors;
    }

    /** {@code target} is the memory that the operation writes to, or {@link JavaMemory#NONE}. */
    Request(Errors errors, io.gatun.core.Request operation, JavaMemory target) {
        this.errors = errors;
        active = operation;
        this.target = target;
    }

    final void activate(io.gatun.core.Request operation, JavaMemory written) {
        active = operation;
        target = written;
    }

    /** Notes where the receive that has just started gets its message. */
    final Request receiving(Channel channel, int source) {
        if (source == MPI.ANY_SOURCE) {
            wildcardOn = channel;
        }
        return this;
    }

    private void deactivate() {
        active = null;
        target = JavaMemory.NONE;
        wildcardOn = null;
    }

    final boolean isActive() {
        return active != null;
    }

    boolean isReusable() {
        return false;
    }

    /** Gives up the handle. The operation still runs to its end. */
    @Override
    public void free() throws MPIException {
        var operation = active;
        if (operation != null) {
            errors.run(() -> target.copyBackAfter(operation, MPI.COMM_SELF.channel()));
            deactivate();
        }
        freed = true;
    }

    /** Withdraws a receive that has not matched yet. Wait for it still, and ask {@link Status#isCancelled()}. */
    public final void cancel() throws MPIException {
        errors.run(() -> {
            var operation = active;
            // Another thread's wait may have ended at any moment, so a request that has ended is no error.
            if (operation != null) {
                operation.cancel();
            } else if (freed || equals(MPI.REQUEST_NULL)) {
                throw new Failure(MPI.ERR_REQUEST, "the null request cannot be cancelled");
            }
        });
    }

    public final boolean isNull() {
        return active == null && !isReusable();
    }

    public final Status waitStatus() throws MPIException {
        Status status = new Status();
        await(status);
        return status;
    }

    public final void waitFor() throws MPIException {
        await(null);
    }

    /** The status if the operation has ended, and else null. */
    public final @Nullable Status testStatus() throws MPIException {
        return hasEnded() ? waitStatus() : null;
    }

    /** As {@link #testStatus()}, but the request stays active. */
    public final @Nullable Status getStatus() throws MPIException {
        if (!hasEnded()) {
            return null;
        }
        var operation = active;
        Status status = waitStatus();
        active = operation;
        return status;
    }

    public final boolean test() throws MPIException {
        boolean ended = hasEnded();
        if (ended) {
            waitFor();
        }
        return ended;
    }

    private boolean hasEnded() {
        var operation = active;
        return operation == null || Requests.test(operation);
    }

    private void await(@Nullable Status status) throws MPIException {
        var operation = active;
        if (operation == null) {
            return;
        }
        JavaMemory written = target;
        GatunException failure = null;
        try {
            Interrupts.await(operation);
        } catch (PendingFailureException e) {
            throw errors.raise(e);
        } catch (GatunException e) {
            failure = e;
        }
        written.copyBack();
        deactivate();
        if (failure != null) {
            throw errors.raise(failure);
        }
        if (status != null) {
            operation.status(status.message());
        }
    }

    /** The index in the status is {@link MPI#UNDEFINED} if no request is active. */
    public static Status waitAnyStatus(Request[] requests) throws MPIException {
        return finishOne(requests, awaitAny(operations(requests)));
    }

    public static int waitAny(Request[] requests) throws MPIException {
        return waitAnyStatus(requests).getIndex();
    }

    /** Null if requests are active and none has ended. */
    public static @Nullable Status testAnyStatus(Request[] requests) throws MPIException {
        var operations = operations(requests);
        int index = Requests.testAny(operations);
        return index == Requests.NONE && !Requests.isEmpty(operations) ? null : finishOne(requests, index);
    }

    /** The index of a request that has ended, or {@link MPI#UNDEFINED}. */
    public static int testAny(Request[] requests) throws MPIException {
        Status status = testAnyStatus(requests);
        return status == null ? MPI.UNDEFINED : status.getIndex();
    }

    public static Status[] waitAllStatus(Request[] requests) throws MPIException {
        awaitWildcards(given(requests));
        return finishEach(requests, Arguments.indices(requests.length));
    }

    /**
     * Waits for all, even if some fail; a failure has the class {@link MPI#ERR_IN_STATUS}. A death that a receive from
     * {@link MPI#ANY_SOURCE} reports ends the call at once, and all requests stay active.
     */
    public static void waitAll(Request[] requests) throws MPIException {
        awaitWildcards(given(requests));
        MPIException first = null;
        for (Request request : requests) {
            first = finishAmongOthers(request, null, first);
        }
        if (first != null) {
            throw first;
        }
    }

    private static void awaitWildcards(Request[] requests) throws MPIException {
        Wildcards wildcards = null;
        for (Request request : requests) {
            if (request != null) {
                Channel channel = request.wildcardOn;
                var operation = request.active;
                if (channel != null && operation != null) {
                    wildcards = wildcards == null ? new Wildcards() : wildcards;
                    wildcards.add(operation, channel);
                }
            }
        }
        try {
            if (wildcards != null) {
                wildcards.await(Job.gatun());
            }
        } catch (GatunException e) {
            throw raiseAmong(requests, e);
        }
    }

    /** Gives a pending failure to the handler of the request that reports it. */
    private static MPIException raiseAmong(Request[] requests, GatunException failure) {
        for (Request request : requests) {
            var operation = request == null ? null : request.active;
            if (operation != null && Requests.hasEnded(operation) && !Wildcards.isOver(operation)) {
                return inStatus(request.errors.raise(failure));
            }
        }
        return inStatus(Errors.WORLD.raise(failure));
    }

    private static MPIException inStatus(MPIException failure) {
        return new MPIException(MPI.ERR_IN_STATUS, "MPI_ERR_IN_STATUS: " + failure.getMessage(), failure);
    }

    /** Null, and all requests stay active, unless all have ended. */
    public static Status @Nullable [] testAllStatus(Request[] requests) throws MPIException {
        try {
            return Requests.testAll(operations(requests)) ? waitAllStatus(requests) : null;
        } catch (PendingFailureException e) {
            throw raiseAmong(requests, e);
        }
    }

    public static boolean testAll(Request[] requests) throws MPIException {
        return testAllStatus(requests) != null;
    }

    /** The statuses of all that have ended, which is at least one; null if no request is active. */
    public static Status @Nullable [] waitSomeStatus(Request[] requests) throws MPIException {
        awaitAny(operations(requests));
        return testSomeStatus(requests);
    }

    public static int @Nullable [] waitSome(Request[] requests) throws MPIException {
        return indices(waitSomeStatus(requests));
    }

    /** The statuses of all that have ended, which may be none; null if no request is active. */
    public static Status @Nullable [] testSomeStatus(Request[] requests) throws MPIException {
        var operations = operations(requests);
        return Requests.isEmpty(operations) ? null : finishEach(requests, Requests.testSome(operations));
    }

    public static int @Nullable [] testSome(Request[] requests) throws MPIException {
        return indices(testSomeStatus(requests));
    }

    static <T extends Request> T[] given(T @Nullable [] requests) throws MPIException {
        Job.checkRunning();
        if (requests == null) {
            throw Errors.WORLD.raise(new Failure(MPI.ERR_REQUEST, "the array of requests is null"));
        }
        return requests;
    }

    private static io.gatun.core.@Nullable Request[] operations(Request[] requests) throws MPIException {
        io.gatun.core.@Nullable Request[] operations = new io.gatun.core.Request[given(requests).length];
        for (int i = 0; i < requests.length; i++) {
            operations[i] = requests[i] == null ? null : requests[i].active;
        }
        return operations;
    }

    private static int awaitAny(io.gatun.core.@Nullable Request[] operations) throws MPIException {
        try {
            return Wildcards.awaitFirst(Job.gatun(), operations);
        } catch (GatunException e) {
            throw Errors.WORLD.raise(e);
        }
    }

    private static Status finishOne(Request[] requests, int index) throws MPIException {
        return index == Requests.NONE
                ? new Status().withIndex(MPI.UNDEFINED)
                : requests[index].waitStatus().withIndex(index);
    }

    private static Status[] finishEach(Request[] requests, int[] indices) throws MPIException {
        Status[] statuses = new Status[indices.length];
        MPIException first = null;
        for (int i = 0; i < indices.length; i++) {
            statuses[i] = new Status().withIndex(indices[i]);
            first = finishAmongOthers(requests[indices[i]], statuses[i], first);
        }
        if (first != null) {
            throw first;
        }
        return statuses;
    }

    /** Returns the first failure so far, whose cause has the class of the failure itself. */
    private static @Nullable MPIException finishAmongOthers(
            @Nullable Request request, @Nullable Status status, @Nullable MPIException first) {
        try {
            if (request != null) {
                request.await(status);
            }
            return first;
        } catch (MPIException e) {
            return first != null ? first : inStatus(e);
        }
    }

    private static int @Nullable [] indices(Status @Nullable [] statuses) {
        if (statuses == null) {
            return null;
        }
        int[] indices = new int[statuses.length];
        for (int i = 0; i < indices.length; i++) {
            indices[i] = statuses[i].getIndex();
        }
        return indices;
    }
}
