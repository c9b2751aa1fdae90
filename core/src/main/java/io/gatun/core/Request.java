package io.gatun.core;

/**
 * An operation in flight. It makes progress whether or not anyone waits, and it holds its buffers. One thread at a time
 * may wait for or test a request; if its buffer is confined, that must be the buffer's thread. Waiting again is
 * harmless.
 */
public interface Request {
    /**
     * Waits for the end of the operation and throws its failure, if any. An interrupt ends the wait with {@link
     * GatunException.Kind#INTERRUPTED}, keeps the thread's flag set, and leaves the operation running. So does a
     * {@link PendingFailureException}.
     */
    void await();

    /** Makes some progress, and then acts as {@link #isDone()}. */
    boolean test();

    /** Whether the operation has ended; throws its failure, if any. Makes no progress, so it suits {@link Steps}. */
    boolean isDone();

    /**
     * Withdraws a receive that no message has matched yet. Returns false if the operation goes on or has ended. Any thread
     * may call it, also while another waits.
     */
    boolean cancel();

    /** Writes what a finished receive got into {@code status}, and returns it. Never throws the failure. */
    Status status(Status status);

    /** Waits as {@link #await()} does and describes the result. */
    default Status awaitStatus() {
        await();
        return status(new Status());
    }

    /** Waits for every request, even if some fail, and then throws the first failure; at once if that leaves one running. */
    static void awaitAll(Request... requests) {
        GatunException first = null;
        for (Request request : requests) {
            try {
                request.await();
            } catch (GatunException e) {
                if (e.kind() == GatunException.Kind.INTERRUPTED || e instanceof PendingFailureException) {
                    throw e;
                }
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }
}
