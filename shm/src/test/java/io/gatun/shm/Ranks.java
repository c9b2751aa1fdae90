package io.gatun.shm;

import io.gatun.core.Channel;
import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import io.gatun.core.Settings;
import io.gatun.core.engine.Engine;
import io.gatun.core.engine.message.Routes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Engines in this JVM, joined by the real shared-memory transport. */
public final class Ranks implements AutoCloseable {
    static final Map<String, String> TINY = Map.of("shm.ring.bytes", "512", "unexpected.bytes", "8192");

    public interface Body {
        void run(Channel world) throws Exception;
    }

    private final List<Engine> engines = new ArrayList<>();
    private final List<ShmTransport> transports = new ArrayList<>();
    private final List<Channel> worlds = new ArrayList<>();

    public Ranks(int size) {
        this(size, Map.of());
    }

    public Ranks(int size, Map<String, String> settings) {
        Group group = Group.ofJob(42, size);
        for (ProcessId id : group.members()) {
            Engine engine = new Engine(id, size, new Settings(settings, Map.of()), System::nanoTime);
            engines.add(engine);
            transports.add(new ShmTransport(engine));
            engine.add(transports.getLast());
        }
        for (int rank = 0; rank < size; rank++) {
            worlds.add(engines.get(rank).start(routesOf(transports.get(rank)), group, true));
        }
    }

    private Routes routesOf(ShmTransport own) {
        return new Routes() {
            @Override
            public List<Route> to(ProcessId process) {
                return List.of(new Route(own, transports.get(process.rank()).address()));
            }

            @Override
            public List<String> rejections(ProcessId process) {
                return List.of();
            }

            @Override
            public String nodeOf(ProcessId process) {
                return "here";
            }
        };
    }

    Channel get(int rank) {
        return worlds.get(rank);
    }

    Engine engine(int rank) {
        return engines.get(rank);
    }

    String address(int rank) {
        return transports.get(rank).address();
    }

    /** Runs the body on every rank at once, and throws the first failure. */
    public void each(Body body) throws InterruptedException {
        var threads =
                Executors.newThreadPerTaskExecutor(Thread.ofPlatform().daemon().factory());
        var results = new ExecutorCompletionService<Void>(threads);
        for (Channel world : worlds) {
            var _ = results.submit(() -> {
                body.run(world);
                return null;
            });
        }
        try {
            for (int ended = 0; ended < worlds.size(); ended++) {
                var result = results.poll(100, TimeUnit.SECONDS);
                if (result == null) {
                    throw new AssertionError("a rank hangs");
                }
                result.get();
            }
        } catch (ExecutionException e) {
            throw new AssertionError(e.getCause());
        } finally {
            threads.shutdownNow();
        }
    }

    @Override
    public void close() {
        engines.forEach(Engine::close);
    }
}
