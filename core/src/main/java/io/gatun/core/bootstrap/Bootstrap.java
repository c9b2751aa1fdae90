package io.gatun.core.bootstrap;

import java.util.List;

/** How a starting rank learns who it is and meets the rest of its job. One thread uses it at a time. */
public interface Bootstrap extends AutoCloseable {
    int rank();

    int size();

    /** A random number that names the job. It is not secret. */
    long jobId();

    /** The job's secret, the same in all of its ranks. Only network transports ask for it. */
    byte[] secret();

    /** Gives every rank's text, in rank order. All ranks call it the same number of times. */
    List<String> allGather(String mine);

    /**
     * After the last exchange: reports, on any thread, the ranks that seem to have ended without leaving. There is no need
     * if the job ends with them.
     */
    default void reportLosses(Suspicions suspicions) {}

    /** Asks whoever started the job to end all of it. Does not end this JVM. */
    void abort(int status, String reason);

    /** Tells whoever started the job that this rank has left it in good order. */
    @Override
    void close();
}
