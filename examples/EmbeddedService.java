import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.reduce.Op;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.stream.LongStream;

/**
 * A service whose replicas form a job, with no launcher. Replica 0 takes HTTP requests, and all replicas share the work.
 * Start them in any order:
 *
 * <pre>
 * export GATUN_SECRET=$(openssl rand -hex 32)
 * for replica in 0 1 2; do
 *   java --enable-native-access=ALL-UNNAMED -cp "$(bin/gatun classpath)" examples/EmbeddedService.java \
 *       $replica 3 localhost:7400 8080 &amp;
 * done
 * curl localhost:8080/primes/1000000
 * curl -X POST localhost:8080/stop
 * </pre>
 */
public final class EmbeddedService {
    private static final long STOP = -1;

    private EmbeddedService() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length != 4) {
            throw new IllegalArgumentException("expected REPLICA REPLICAS RENDEZVOUS_HOST:PORT HTTP_PORT");
        }
        try (Gatun job = Gatun.builder()
                .rank(Integer.parseInt(args[0]))
                .size(Integer.parseInt(args[1]))
                .rendezvous(args[2])
                .timeout(Duration.ofMinutes(5))
                .join()) {
            Communicator replicas = job.world();
            long known = countPrimes(replicas, 1000);
            if (known != 168) {
                throw new AssertionError("the replicas count " + known + " primes below 1000, so they must not serve");
            }
            if (replicas.rank() == 0) {
                serve(replicas, Integer.parseInt(args[3]));
                replicas.broadcast(STOP, 0);
            } else {
                for (long limit = replicas.broadcast(0L, 0); limit != STOP; limit = replicas.broadcast(0L, 0)) {
                    countPrimes(replicas, limit);
                }
            }
        }
    }

    /** The server has one thread, so the replicas get one request at a time. */
    private static void serve(Communicator replicas, int port) throws IOException, InterruptedException {
        CountDownLatch stopped = new CountDownLatch(1);
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        server.createContext("/", exchange -> {
            String request = exchange.getRequestMethod() + " " + exchange.getRequestURI();
            if (request.matches("GET /primes/[0-9]{1,8}")) {
                long limit = replicas.broadcast(Long.parseLong(request.substring("GET /primes/".length())), 0);
                reply(exchange, 200, countPrimes(replicas, limit) + " primes below " + limit);
            } else if (request.equals("POST /stop")) {
                reply(exchange, 200, "stopping");
                stopped.countDown();
            } else {
                reply(exchange, 404, "try GET /primes/N, with up to 8 digits, or POST /stop");
            }
        });
        server.start();
        System.out.println("listening on port " + server.getAddress().getPort());
        stopped.await();
        server.stop(1);
    }

    private static long countPrimes(Communicator replicas, long limit) {
        long from = limit * replicas.rank() / replicas.size();
        long to = limit * (replicas.rank() + 1) / replicas.size();
        return replicas.allReduce(
                LongStream.range(from, to).filter(EmbeddedService::isPrime).count(), Op.SUM);
    }

    private static boolean isPrime(long number) {
        return number > 1
                && LongStream.rangeClosed(2, (long) Math.sqrt((double) number)).noneMatch(d -> number % d == 0);
    }

    private static void reply(HttpExchange exchange, int status, String line) throws IOException {
        byte[] body = (line + "\n").getBytes(StandardCharsets.UTF_8);
        try (exchange) {
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
