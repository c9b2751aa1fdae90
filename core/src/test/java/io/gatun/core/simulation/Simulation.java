package io.gatun.core.simulation;

import io.gatun.core.Channel;
import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import io.gatun.core.Request;
import io.gatun.core.Settings;
import io.gatun.core.engine.Engine;
import io.gatun.core.engine.message.Routes;
import io.gatun.core.transport.Link;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.agrona.concurrent.IdleStrategy;

/**
 * Real engines on a simulated network, with a simulated clock. In each round every rank gets one turn, in an order that
 * the seed decides, so a seed always gives the same run.
 *
 * <p>A test either starts requests on each {@link #world} and calls {@link #await}, all on its own thread, or gives
 * {@link #each} a blocking program. If nothing moves for a simulated minute, the test fails as a hang.
 */
public final class Simulation implements AutoCloseable {
    /** A system property that replays one seed. */
    private static final String SEED = "simulation.seed";

    /** A system property that multiplies the number of seeds. */
    private static final String EFFORT = "simulation.effort";

    private static final long JOB = 42;
    private static final long ROUND_NANOS = 1000;

    /** After so many rounds in which nothing moved, the clock races ahead to reach time-outs. */
    private static final int QUIET_ROUNDS = 300;

    private static final long QUIET_ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int HUNG_ROUNDS = QUIET_ROUNDS + 600;
    private static final int LONGEST_NAP = 40;

    /** One rank's blocking program. */
    public interface Body {
        void run(Channel world) throws Exception;
    }

    private final Network network;
    private final List<Rank> ranks = new ArrayList<>();
    private final List<Rank> turns = new ArrayList<>();
    private final TreeMap<Long, List<Runnable>> planned = new TreeMap<>();
    private long nanos;

    public Simulation(Conditions conditions) {
        network = new Network(conditions);
        Group group = Group.ofJob(JOB, conditions.ranks());
        Settings settings = new Settings(conditions.settings(), Map.of());
        for (ProcessId id : group.members()) {
            ranks.add(new Rank(id, group, settings));
        }
        turns.addAll(ranks);
    }

    /** Runs a test with seeds from 0 on. Its failure says how to replay the seed. */
    public static void forSeeds(int count, LongConsumer test) {
        Long replayed = Long.getLong(SEED);
        long first = replayed != null ? replayed : 0;
        long end = replayed != null ? first + 1 : count * Long.getLong(EFFORT, 1);
        for (long seed = first; seed < end; seed++) {
            try {
                test.accept(seed);
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("replay with -D" + SEED + "=" + seed + ": " + e.getMessage(), e);
            }
        }
    }

    /** Runs one program on all ranks of a new simulation. */
    public static void run(Conditions conditions, Body body) {
        try (Simulation simulation = new Simulation(conditions)) {
            simulation.each(body);
        }
    }

    public int size() {
        return ranks.size();
    }

    /** A blocking call on it from the test's thread runs rounds until it returns. */
    public Channel world(int rank) {
        return ranks.get(rank).world;
    }

    public Engine engine(int rank) {
        return ranks.get(rank).engine;
    }

    /** One end of a link that is up, on which a test can write frames of its own. */
    public Link link(int from, int to) {
        return ranks.get(from).transport.linkTo(to);
    }

    /** A copy of the last frame that one rank has sent to another, which must still be on its way. */
    public byte[] latestFrame(int from, int to) {
        return ranks.get(to).transport.linkTo(from).latestFrame();
    }

    /** How many rounds have passed. Under {@link Conditions#calm} conditions a frame takes one. */
    public long rounds() {
        return network.round;
    }

    public Traffic traffic(int rank) {
        return ranks.get(rank).transport.traffic();
    }

    /** Runs the program on every living rank, one rank at a time, and throws the first failure. */
    public void each(Body body) {
        try {
            for (Rank rank : turns) {
                rank.program = rank.dead ? null : new Coroutine(() -> body.run(rank.world));
            }
            runUntil(() -> turns.stream().noneMatch(Rank::isRunning));
        } finally {
            for (Rank rank : turns) {
                rank.stopProgram();
                rank.program = null;
            }
        }
    }

    /** Runs rounds until all requests have ended, and throws the first failure. */
    public void await(Collection<? extends Request> requests) {
        for (Request request : requests) {
            runUntil(request::isDone);
        }
    }

    public void runUntil(BooleanSupplier condition) {
        network.noteActivity();
        while (!condition.getAsBoolean()) {
            round();
        }
    }

    /** Called by a rank's program: stays out of the library for a time, while the engine runs as its service thread would. */
    public void compute(int rank, int rounds) {
        for (int round = 0; round < rounds; round++) {
            network.noteActivity();
            ranks.get(rank).idle();
            engine(rank).step();
        }
    }

    /** Ends a rank at once, as a signal would. A program that kills its own rank does not return. */
    public void kill(int rank) {
        Rank victim = ranks.get(rank);
        victim.dead = true;
        victim.engine.abort();
        victim.stopProgram();
    }

    /** Cuts some ranks off from the others for good. */
    public void split(Set<Integer> cutOff) {
        network.cutOff = cutOff;
        network.transports.forEach(SimulatedTransport::loseLinksAcrossTheSplit);
    }

    /** Has a rank die at the start of a round to come. */
    public void killInRound(int rank, long round) {
        inRound(round, () -> kill(rank));
    }

    public void inRound(long round, Runnable action) {
        planned.computeIfAbsent(round, _ -> new ArrayList<>()).add(action);
    }

    private void round() {
        while (!planned.isEmpty() && planned.firstKey() <= network.round) {
            planned.pollFirstEntry().getValue().forEach(Runnable::run);
            network.noteActivity();
        }
        long quiet = ++network.round - network.lastActive;
        if (quiet > HUNG_ROUNDS) {
            throw hang();
        }
        nanos += quiet > QUIET_ROUNDS ? QUIET_ROUND_NANOS : ROUND_NANOS;
        if (network.conditions.hostile()) {
            Collections.shuffle(turns, network.random);
        }
        for (Rank rank : turns) {
            rank.takeTurn();
        }
    }

    private AssertionError hang() {
        List<Rank> waiting = ranks.stream().filter(Rank::isRunning).toList();
        AssertionError hang = new AssertionError("nothing moves; waiting: " + waiting + " under " + network.conditions);
        for (Rank rank : waiting.subList(0, Math.min(4, waiting.size()))) {
            Throwable where = new Throwable(rank + " waits here");
            where.setStackTrace(rank.program.stack());
            hang.addSuppressed(where);
        }
        return hang;
    }

    @Override
    public void close() {
        ranks.forEach(rank -> rank.engine.abort());
    }

    private final class Rank implements Routes, IdleStrategy {
        final Engine engine;
        final SimulatedTransport transport;
        final Channel world;
        final boolean slow = network.conditions.hostile() && network.random.nextInt(4) == 0;
        Coroutine program;
        boolean dead;
        long napsUntil;

        Rank(ProcessId id, Group group, Settings settings) {
            engine = new Engine(id, group.size(), settings, () -> nanos);
            transport = new SimulatedTransport(network, engine);
            network.transports.add(transport);
            engine.add(transport);
            world = engine.startStepped(this, group, this);
        }

        boolean isRunning() {
            return program != null && !program.hasEnded();
        }

        void stopProgram() {
            if (program != null) {
                program.stop();
            }
        }

        void takeTurn() {
            if (dead || network.round < napsUntil) {
                return;
            }
            if (slow && network.random.nextInt(LONGEST_NAP / 2) == 0) {
                napsUntil = network.round + network.random.nextInt(LONGEST_NAP);
            }
            if (!isRunning()) {
                engine.step();
                return;
            }
            program.resume();
            if (program.failure() != null) {
                throw new AssertionError(
                        this + " threw " + program.failure() + " under " + network.conditions, program.failure());
            }
        }

        @Override
        public void idle() {
            if (program != null && program.isCurrent()) {
                program.pause();
            } else {
                round();
            }
        }

        @Override
        public void idle(int workCount) {
            idle();
        }

        @Override
        public void reset() {}

        @Override
        public List<Route> to(ProcessId process) {
            return List.of(new Route(transport, transport.address()));
        }

        @Override
        public List<String> rejections(ProcessId process) {
            return List.of();
        }

        @Override
        public String nodeOf(ProcessId process) {
            return String.valueOf(network.conditions.nodes().get(process.rank()));
        }

        @Override
        public String toString() {
            return engine.self().toString();
        }
    }
}
