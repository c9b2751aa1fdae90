import io.gatun.verbs.Access;
import io.gatun.verbs.CompletionQueue;
import io.gatun.verbs.Completions;
import io.gatun.verbs.ConnectOptions;
import io.gatun.verbs.ConnectionEvent;
import io.gatun.verbs.Endpoint;
import io.gatun.verbs.MemoryRegion;
import io.gatun.verbs.ProtectionDomain;
import io.gatun.verbs.QueuePair;
import io.gatun.verbs.QueueSizes;
import io.gatun.verbs.Rdma;
import io.gatun.verbs.ReceiveRequest;
import io.gatun.verbs.SendRequest;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;

/**
 * An echo server and its client on raw RDMA, with no job and no launcher. ADDRESS is the server's, on its RDMA port.
 *
 * <pre>
 * java --enable-native-access=ALL-UNNAMED -cp "$(bin/gatun classpath)" examples/RdmaEcho.java ADDRESS PORT
 * java --enable-native-access=ALL-UNNAMED -cp "$(bin/gatun classpath)" examples/RdmaEcho.java ADDRESS PORT TEXT
 * </pre>
 */
public final class RdmaEcho {
    private static final int MAX_BYTES = 4096;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final MemoryRegion buffer;
    private final CompletionQueue queue;
    private final QueuePair pair;
    private final Completions done = new Completions(1);

    private RdmaEcho(Endpoint endpoint) {
        ProtectionDomain domain = endpoint.device().newProtectionDomain();
        buffer = domain.allocate(2 * MAX_BYTES, Access.LOCAL_WRITE);
        queue = endpoint.device().newCompletionChannel().newCompletionQueue(2);
        pair = endpoint.newQueuePair(domain, queue, queue, QueueSizes.of(1, 1));
        // Before connecting, so that the first message finds it.
        pair.post(new ReceiveRequest().buffer(buffer, 0, MAX_BYTES));
    }

    public static void main(String[] args) {
        if (args.length < 2 || args.length > 3) {
            System.err.println("usage: RdmaEcho ADDRESS PORT [TEXT]    (without TEXT, it serves one client)");
            System.exit(2);
        }
        InetSocketAddress server = new InetSocketAddress(args[0], Integer.parseInt(args[1]));
        // Closing the Rdma closes all that was made through it.
        try (Rdma rdma = Rdma.open()) {
            if (args.length == 2) {
                serve(rdma, server);
            } else {
                System.out.println("echo: " + ask(rdma, server, args[2]));
            }
        }
    }

    private static void serve(Rdma rdma, InetSocketAddress address) {
        Endpoint listener = rdma.newEventChannel().listen(address);
        System.out.println("listening on port " + listener.localAddress().getPort());
        Endpoint client = listener.await(ConnectionEvent.Type.CONNECT_REQUEST, Duration.ofDays(1))
                .endpoint();
        RdmaEcho echo = new RdmaEcho(client);
        client.accept(ConnectOptions.DEFAULT);
        client.await(ConnectionEvent.Type.ESTABLISHED, TIMEOUT);

        long bytes = echo.next().bytes(0);
        echo.pair.post(new SendRequest().buffer(echo.buffer, 0, bytes).signalled(false));
        client.await(ConnectionEvent.Type.DISCONNECTED, TIMEOUT);
    }

    private static String ask(Rdma rdma, InetSocketAddress address, String text) {
        Endpoint server = rdma.newEventChannel().resolve(address, TIMEOUT);
        RdmaEcho echo = new RdmaEcho(server);
        server.connect(ConnectOptions.DEFAULT);
        server.await(ConnectionEvent.Type.ESTABLISHED, TIMEOUT);

        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        SendRequest send = new SendRequest().buffer(echo.buffer, MAX_BYTES, bytes.length); // Refuses a longer text.
        MemorySegment memory = echo.buffer.segment();
        memory.asSlice(MAX_BYTES).copyFrom(MemorySegment.ofArray(bytes));
        echo.pair.post(send.signalled(false));
        byte[] answer = memory.asSlice(0, echo.next().bytes(0)).toArray(ValueLayout.JAVA_BYTE);
        server.disconnect();
        if (!Arrays.equals(answer, bytes)) {
            throw new AssertionError("the echo is not what was sent: " + Arrays.toString(answer));
        }
        return new String(answer, StandardCharsets.UTF_8);
    }

    private Completions next() {
        if (queue.await(done, TIMEOUT) == 0) {
            throw new IllegalStateException("no message came within " + TIMEOUT.toSeconds() + " s");
        }
        done.check(0);
        return done;
    }
}
