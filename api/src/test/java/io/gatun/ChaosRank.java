package io.gatun;

import io.gatun.core.GatunException;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;

/** A process that {@link ChaosRun} puts into one embedded job after another, until it kills it. */
final class ChaosRank {
    static final String STOP = "stop";
    static final String READY = "ready";
    static final String NOT_JOINED = "not joined: ";
    static final String LEFT = "left ";

    private static final int MOST_INTS = 160_000;

    private ChaosRank() {}

    /** Each job is a line of rank, size, rendezvous, transport, seed and seconds to wait, and then a line to stop it. */
    public static void main(String[] args) throws IOException, InterruptedException {
        BlockingQueue<String> orders = ProcessJob.linesFromTest();
        SocketChannel.open().close(); // The JDK keeps a socket of its own from then on.
        Thread main = Thread.currentThread();
        Runtime.getRuntime()
                .addShutdownHook(new Thread(() -> List.of(main.getStackTrace()).forEach(IO::println)));
        List<String> before = Holdings.ofJobs();
        IO.println(READY);
        while (true) {
            runJob(orders.take().split(" ", -1), orders);
            orders.take();
            IO.println(leftovers(before));
        }
    }

    private static void runJob(String[] words, BlockingQueue<String> orders) {
        Gatun.Builder place = Gatun.builder()
                .setting("rank", words[0])
                .setting("size", words[1])
                .rendezvous(words[2])
                .setting("transports", words[3])
                .secret("chaos-" + words[4] + "-"
                        + ProcessHandle.current().parent().orElseThrow().pid())
                .timeout(Duration.ofSeconds(Long.parseLong(words[5])));
        try (Gatun job = place.join()) {
            ChaosWork work = new ChaosWork(job.world(), Long.parseLong(words[4]), MOST_INTS, IO::println);
            IO.println(LEFT + work.run(() -> !orders.isEmpty()));
        } catch (GatunException e) {
            if (e.kind() != GatunException.Kind.STARTUP) {
                throw e;
            }
            IO.println(NOT_JOINED + e.getMessage());
        }
    }

    /** Library memory that is unreachable goes with a collection. */
    private static String leftovers(List<String> before) throws IOException, InterruptedException {
        for (int i = 0; i < 60 && !before.containsAll(Holdings.ofJobs()); i++) {
            System.gc();
            Thread.sleep(5L * i);
        }
        return before.containsAll(Holdings.ofJobs()) ? READY : "still holds " + Holdings.ofJobs();
    }
}
