package io.gatun.verbs.transport;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.rdma.DataPath;
import io.gatun.core.Channel;
import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import io.gatun.core.SendMode;
import io.gatun.core.Settings;
import io.gatun.core.data.Datatype;
import io.gatun.core.engine.Engine;
import io.gatun.core.engine.message.Routes;
import io.gatun.verbs.SimulatedFabric;
import io.gatun.verbs.SimulatedHost;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.agrona.concurrent.NoOpIdleStrategy;

/**
 * Times what Gatun itself does for a small message over verbs: a blocking send and its blocking receive, with matching,
 * credits and completions, on one thread. The adapter is simulated, and each call of it also makes a native call, as
 * the real one would. The simulation's own time is in the figure, which is therefore an upper bound.
 */
public final class OwnWorkBenchmark {
    private static final int ROUND_TRIPS = 500_000;
    private static final int RUNS = 15;
    private static final int WARM_RUNS = 6;

    private OwnWorkBenchmark() {}

    public static void main(String[] args) {
        try (SimulatedFabric fabric = new SimulatedFabric()) {
            Group group = Group.ofJob(1, 2);
            List<Engine> engines = new ArrayList<>();
            List<VerbsTransport> transports = new ArrayList<>();
            List<Channel> worlds = new ArrayList<>();
            for (ProcessId id : group.members()) {
                Engine engine = new Engine(id, 2, new Settings(Map.of("interfaces", "lo")), System::nanoTime);
                SimulatedHost host = fabric.newHost();
                host.provider = locked -> new WithNativeCalls(host.data.unlocked);
                VerbsTransport transport = SimulatedVerbs.open(engine, End.MEMBERS, host);
                engine.add(transport);
                engines.add(engine);
                transports.add(transport);
                worlds.add(engine.startStepped(new Over(transport, transports), group, NoOpIdleStrategy.INSTANCE));
            }
            Channel a = worlds.getFirst();
            Channel b = worlds.getLast();
            MemorySegment buffer = a.allocate(8);
            var first = b.startReceive(buffer, 0, 8, Datatype.BYTE, 0, 0);
            var _ = a.startSend(buffer, 0, 8, Datatype.BYTE, 1, 0, SendMode.STANDARD);
            while (!first.test()) {
                engines.forEach(Engine::step);
            }
            engines.forEach(Engine::step);

            double[] nanos = new double[RUNS];
            for (int run = -WARM_RUNS; run < RUNS; run++) {
                long start = System.nanoTime();
                for (int i = 0; i < ROUND_TRIPS; i++) {
                    pass(a, b, buffer, i);
                    pass(b, a, buffer, i);
                }
                nanos[Math.max(run, 0)] = (System.nanoTime() - start) / (2.0 * ROUND_TRIPS);
            }
            Arrays.sort(nanos);
            IO.println("8 B, send and receive together: median %.0f ns (%.0f to %.0f)"
                    .formatted(nanos[RUNS / 2], nanos[0], nanos[RUNS - 1]));
            engines.forEach(Engine::abort);
        }
    }

    private static void pass(Channel from, Channel to, MemorySegment buffer, long value) {
        buffer.set(JAVA_LONG, 0, value);
        from.send(buffer, 0, 8, Datatype.BYTE, to.rank(), 0);
        buffer.set(JAVA_LONG, 0, -1);
        to.receive(buffer, 0, 8, Datatype.BYTE, from.rank(), 0, null);
        if (buffer.get(JAVA_LONG, 0) != value) {
            throw new AssertionError("message " + value + " did not arrive");
        }
    }

    private record Over(VerbsTransport own, List<VerbsTransport> all) implements Routes {
        @Override
        public List<Route> to(ProcessId process) {
            return List.of(new Route(own, all.get(process.rank()).address()));
        }

        @Override
        public List<String> rejections(ProcessId process) {
            return List.of();
        }

        @Override
        public String nodeOf(ProcessId process) {
            return "node " + process.rank();
        }
    }

    private static final class WithNativeCalls extends DataPath {
        private static final MethodHandle CALL = Linker.nativeLinker()
                .downcallHandle(
                        FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                        Linker.Option.critical(false));

        private final MemorySegment trivial =
                Linker.nativeLinker().defaultLookup().findOrThrow("abs");
        private final DataPath simulated;

        WithNativeCalls(DataPath simulated) {
            this.simulated = simulated;
        }

        private int call(int result) {
            try {
                return (int) CALL.invokeExact(trivial, (long) result, 0L, 0L);
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }

        @Override
        public int postSend(long queuePair, long request, long refused) {
            return call(simulated.postSend(queuePair, request, refused));
        }

        @Override
        public int postReceive(long queuePair, long request, long refused) {
            return call(simulated.postReceive(queuePair, request, refused));
        }

        @Override
        public int postSharedReceive(long sharedQueue, long request, long refused) {
            return call(simulated.postSharedReceive(sharedQueue, request, refused));
        }

        @Override
        public int poll(long completionQueue, int capacity, long completions) {
            return call(simulated.poll(completionQueue, capacity, completions));
        }

        @Override
        public int requestNotification(long completionQueue, boolean solicitedOnly) {
            return call(simulated.requestNotification(completionQueue, solicitedOnly));
        }
    }
}
