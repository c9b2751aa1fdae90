package io.gatun.launcher.doctor;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.GatunException;
import io.gatun.core.Request;
import io.gatun.core.network.HostKey;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** The program of each rank of {@code gatun doctor}: examines its host, then tries its link to every other rank. */
public final class PairCheck {
    private static final int NAME = 0;
    private static final int TRIP = 1;
    private static final int SMALL_TRIPS = 200;
    /** Far more than a packet, which a path with the wrong MTU loses while it passes small ones. */
    private static final int LARGE_BYTES = 1 << 20;

    private static final String REMEDY = "let the hosts reach each other's high TCP ports, and name a network that "
            + "they share, with one MTU, in GATUN_INTERFACES";

    private final Gatun job;
    private final Communicator world;
    private final Report report;
    private final MemorySegment large;
    private final MemorySegment pattern;

    private PairCheck(Gatun job, Report report) {
        this.job = job;
        this.report = report;
        world = job.world();
        large = world.channel().allocate(LARGE_BYTES);
        byte[] bytes = new byte[LARGE_BYTES];
        new Random(0).nextBytes(bytes);
        pattern = world.channel().allocate(LARGE_BYTES).copyFrom(MemorySegment.ofArray(bytes));
    }

    public static void main(String[] args) throws IOException {
        String host = HostKey.name();
        Report own = HostCheck.examine();
        System.out.print(own.text(host + ": "));
        Report pairs = new Report();
        try (Gatun job = Gatun.init()) {
            new PairCheck(job, pairs).tryAll(host);
        } catch (GatunException e) {
            pairs.problem(String.valueOf(e.getMessage()), "allow a transport that works on all hosts");
        }
        System.out.print(pairs.text(host + ": "));
        System.exit(Math.max(own.status(), pairs.status()));
    }

    private void tryAll(String host) {
        // All connections start at once, so that dead hosts cost one timeout and not one each.
        MemorySegment name = MemorySegment.ofArray((host + "\0").getBytes(StandardCharsets.UTF_8));
        List<Request> greetings = new ArrayList<>();
        for (int peer = 0; peer < world.size(); peer++) {
            greetings.add(world.startSend(name, peer == world.rank() ? Communicator.NO_RANK : peer, NAME));
        }
        for (int peer = 0; peer < world.size(); peer++) {
            try {
                if (peer != world.rank()) {
                    greetings.get(peer).await();
                    tryPair(peer);
                }
            } catch (GatunException e) {
                report.problem(String.valueOf(e.getMessage()), REMEDY);
            }
        }
    }

    private void tryPair(int peer) {
        world.receive(large, peer, NAME);
        String pair = "rank %d with rank %d on %s".formatted(world.rank(), peer, large.getString(0));
        long fastest = Long.MAX_VALUE;
        for (int i = 0; i < SMALL_TRIPS; i++) {
            fastest = Math.min(fastest, roundTrip(peer, Long.BYTES));
        }
        roundTrip(peer, LARGE_BYTES);
        if (world.rank() < peer) {
            String time = String.format(Locale.ROOT, "%.0f us", Math.ceil(fastest / 1e3));
            report.fact("Pair", pair + ": " + job.transportTo(peer) + ", round trip " + time + " before warm-up");
        }
        if (large.mismatch(pattern) >= 0) {
            report.problem(pair + ": a message arrived changed", "have the adapters, cables and memory checked");
        }
    }

    private long roundTrip(int peer, int bytes) {
        long start = System.nanoTime();
        if (world.rank() < peer) {
            world.send(pattern.asSlice(0, bytes), peer, TRIP);
        }
        world.receive(large, peer, TRIP);
        if (world.rank() > peer) {
            world.send(pattern.asSlice(0, bytes), peer, TRIP);
        }
        return System.nanoTime() - start;
    }
}
