package io.gatun;

import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import io.gatun.core.Settings;
import io.gatun.core.bootstrap.Bootstrap;
import io.gatun.core.bootstrap.Bootstraps;
import io.gatun.core.engine.Engine;
import io.gatun.core.engine.Tuning;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * This process's membership of a job. Any thread may call. One JVM may hold several.
 *
 * {@snippet :
 * try (Gatun job = Gatun.init()) {
 *     double total = job.world().allReduce(mine, Op.SUM);
 * }
 * }
 */
public final class Gatun implements AutoCloseable {
    /** What each rank of {@link #runLocal} runs. */
    @FunctionalInterface
    public interface RankBody {
        void run(Communicator world) throws Exception;
    }

    private final Bootstrap bootstrap;
    private final Engine engine;
    private final Transports transports;
    private final Communicator world;
    private final AtomicBoolean closed = new AtomicBoolean();

    Gatun(Bootstrap bootstrap, Settings settings) {
        this.bootstrap = bootstrap;
        ProcessId self = new ProcessId(bootstrap.jobId(), bootstrap.rank());
        engine = new Engine(self, bootstrap.size(), settings, System::nanoTime);
        try {
            transports = new Transports(engine, bootstrap);
            boolean crowded = Tuning.isCrowded(
                    settings,
                    transports.ranksOnThisNode() > Runtime.getRuntime().availableProcessors());
            world = new Communicator(engine.start(transports, Group.ofJob(self.job(), bootstrap.size()), crowded));
        } catch (RuntimeException | Error e) {
            engine.abort();
            throw e;
        }
    }

    /** Joins the job that this process was started in. A plain {@code java Main} is a job of one rank. */
    public static Gatun init() {
        Settings settings = new Settings(Map.of());
        return new Gatun(Bootstraps.detect(settings), settings);
    }

    /**
     * Runs a job whose ranks are threads of this JVM, as unit tests want, and returns when all have ended. If one throws,
     * the others are stopped and this call throws what it threw; a checked exception is wrapped.
     */
    public static void runLocal(int ranks, RankBody body) {
        runLocal(ranks, Map.of(), body);
    }

    /** As {@link #runLocal(int, RankBody)}, with settings by name, such as {@code transports}. */
    public static void runLocal(int ranks, Map<String, String> settings, RankBody body) {
        new LocalJob(ranks).run(new Settings(settings), body);
    }

    /** All ranks of the job. */
    public Communicator world() {
        return world;
    }

    /**
     * What carries messages to a rank of {@link #world()}: {@code shm}, {@code verbs}, {@code tcp} or {@code self}. Before
     * the first of them, it is the transport that will be tried first.
     */
    public String transportTo(int rank) {
        return transports.nameOfTransportTo(world.channel().group().member(rank));
    }

    /**
     * A thread-safe arena of library memory, which this node's ranks and the adapter reach directly. It may outlive the
     * job, but allocates only while the job is open.
     */
    public Arena newArena() {
        return world.channel().newArena();
    }

    /**
     * Lets an RDMA adapter move long messages straight from and into native memory that is not library memory, until its
     * arena or this job closes. The adapter pins it on first use. Closing the arena while such a message is in flight
     * fails the message, and may end the link to its peer.
     *
     * @param owner the arena that the segment came from
     */
    public void register(MemorySegment segment, Arena owner) {
        engine.register(segment, owner);
    }

    /** Asks whoever started the job to end all of it with this status, and leaves it. Never ends this JVM itself. */
    public void abort(int status, String reason) {
        if (!closed.getAndSet(true)) {
            try {
                bootstrap.abort(status, reason);
            } finally {
                engine.abort();
            }
        }
    }

    /** Delivers what this rank has sent and leaves the job, without waiting for the others to do so. */
    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            try (bootstrap) {
                engine.close();
            }
        }
    }

    /** Stops at once, even if {@link #close()} is waiting. */
    void stop() {
        engine.abort();
    }
}
