package io.gatun.benchmarks.rank;

import java.nio.file.Path;

/**
 * The calls that the cases make, on doubles and on all ranks of the job. A JVM uses one implementation, so the JIT
 * inlines it. Counts and places are in elements. A case that needs other calls matches on the implementation.
 */
public interface Api {
    static Api open(String name, boolean threaded) throws Exception {
        return switch (name) {
            case GatunApi.NAME -> GatunApi.open();
            case MpiApi.NAME -> MpiApi.open(threaded);
            case MpjApi.NAME -> MpjApi.open();
            default -> throw new IllegalArgumentException("no API is called '%s'".formatted(name));
        };
    }

    int rank();

    int ranks();

    /** Whether the library behind this API can run the named case on such a buffer. */
    default boolean canRun(String name, Doubles buffer) {
        return true;
    }

    /** Library memory. */
    Doubles allocate(int count);

    /** Sends and reduces a few elements of types other than double, so that the JIT sees a mixed program. */
    void mixTypes(Doubles send, Doubles receive, int to, int from) throws Exception;

    double max(double value) throws Exception;

    double sum(double value) throws Exception;

    void send(Doubles data, int n, int to, int tag) throws Exception;

    void receive(Doubles data, int n, int from, int tag) throws Exception;

    void sendReceive(Doubles send, int to, Doubles receive, int from, int n, int tag) throws Exception;

    /** Starts a send of each buffer, and then waits for all. */
    void sendAll(Doubles[] data, int n, int to, int tag) throws Exception;

    /** Starts a receive into each buffer, and then waits for all. */
    void receiveAll(Doubles[] data, int n, int from, int tag) throws Exception;

    void barrier() throws Exception;

    void broadcast(Doubles data, int n, int root) throws Exception;

    void gather(Doubles send, Doubles receive, int n, int root) throws Exception;

    void scatter(Doubles send, Doubles receive, int n, int root) throws Exception;

    void allGather(Doubles send, Doubles receive, int n) throws Exception;

    void allToAll(Doubles send, Doubles receive, int n) throws Exception;

    void reduce(Doubles send, Doubles receive, int n, int root) throws Exception;

    void allReduce(Doubles send, Doubles receive, int n) throws Exception;

    void reduceScatterBlock(Doubles send, Doubles receive, int n) throws Exception;

    void scan(Doubles send, Doubles receive, int n) throws Exception;

    void exclusiveScan(Doubles send, Doubles receive, int n) throws Exception;

    /** The calls whose blocks differ in length. Their arguments are put in the API's own form once, untimed. */
    Uneven uneven(int[] counts, int[] places);

    /** The calls on a graph of the ranks. Every call of this method passes the same graph. */
    Neighbours neighbours(int[] sources, int[] destinations, int[] counts, int[] places) throws Exception;

    /** Only the APIs that a case of files is for have it. */
    default StridedFile newFile(Path path) throws Exception {
        throw new UnsupportedOperationException("this API has no files");
    }

    /** Exposes the first {@code n} elements of each rank's buffer. */
    default RemoteAccess window(Doubles memory, int n) throws Exception {
        throw new UnsupportedOperationException("this API has no windows");
    }

    void close() throws Exception;

    /** In the all-to-alls, the same blocks describe both buffers. */
    interface Uneven {
        void gather(Doubles send, Doubles receive, int root) throws Exception;

        void scatter(Doubles send, Doubles receive, int root) throws Exception;

        void allGather(Doubles send, Doubles receive) throws Exception;

        void allToAllV(Doubles send, Doubles receive) throws Exception;

        void allToAllW(Doubles send, Doubles receive) throws Exception;

        void reduceScatter(Doubles send, Doubles receive) throws Exception;
    }

    interface Neighbours {
        void allGather(Doubles send, Doubles receive, int n) throws Exception;

        void allGatherV(Doubles send, int n, Doubles receive) throws Exception;

        void allToAll(Doubles send, Doubles receive, int n) throws Exception;

        void allToAllV(Doubles send, Doubles receive) throws Exception;

        void allToAllW(Doubles send, Doubles receive) throws Exception;
    }
}
