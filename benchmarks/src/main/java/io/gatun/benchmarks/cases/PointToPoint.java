package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Doubles;
import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.Trial;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Ranks work in pairs, and an odd one out rests. The twin of point_to_point.c. */
final class PointToPoint {
    static final IntPredicate PAIRS = ranks -> ranks > 1;
    static final int SMALL_BYTES = 4096;

    static final List<Case> CASES = List.of(
            Case.of("latency", f -> pingPong(f, 0)).forRanks(PAIRS),
            Case.of("bandwidth", f -> burst(f, false)).forRanks(PAIRS),
            Case.of("bandwidth_mixed", PointToPoint::mixedBurst).forRanks(PAIRS).upTo(SMALL_BYTES),
            Case.of("rate", f -> burst(f, true)).forRanks(PAIRS).upTo(SMALL_BYTES),
            Case.of("sendrecv", PointToPoint::shift));

    private static final int DATA = 0;
    private static final int ACK = 1;
    private static final int SHIFT = 2;

    private PointToPoint() {}

    /** A round trip of block {@code tag}. In the used form each rank updates what it got and sends that back. */
    static Trial pingPong(Fixture f, int tag) {
        if (!f.isPaired()) {
            return Trial.REST;
        }
        int at = tag * f.n();
        Doubles in = f.receive().from(at);
        Doubles out = f.used() ? in : f.send().from(at);
        return Trial.of(
                _ -> {
                    if (f.leads()) {
                        f.api().send(out, f.n(), f.partner(), tag);
                    }
                    f.api().receive(in, f.n(), f.partner(), tag);
                    if (f.used()) {
                        in.touch(f.n());
                    }
                    if (!f.leads()) {
                        f.api().send(out, f.n(), f.partner(), tag);
                    }
                },
                _ -> f.expect(at, f.n(), f.partner(), at),
                2);
    }

    /** A window of messages one way, each in a block of its own, and an empty answer. */
    private static Trial burst(Fixture f, boolean blocking) {
        if (!f.isPaired()) {
            return Trial.REST;
        }
        Doubles buffer = f.leads() ? f.send() : f.receive();
        Doubles[] blocks = IntStream.range(0, f.window())
                .mapToObj(i -> buffer.from(i * f.n()))
                .toArray(Doubles[]::new);
        return f.leads()
                ? Trial.of(_ -> sendBurst(f, blocks, blocking), _ -> {}, blocks.length)
                : Trial.of(
                        _ -> receiveBurst(f, blocks, blocking),
                        _ -> f.expect(0, blocks.length * f.n(), f.partner(), 0),
                        blocks.length);
    }

    /** Non-blocking windows with other calls between them, so that a library cannot settle on one path. */
    private static Trial mixedBurst(Fixture f) {
        Trial window = burst(f, false);
        return Trial.of(
                root -> {
                    window.step(root);
                    f.api().sendReceive(f.send(), f.right(), f.receive(), f.left(), 0, SHIFT);
                    f.api().sum(1);
                    f.api().barrier();
                },
                window::check,
                f.window());
    }

    private static void sendBurst(Fixture f, Doubles[] blocks, boolean blocking) throws Exception {
        f.produce(blocks.length * f.n());
        if (blocking) {
            for (Doubles block : blocks) {
                f.api().send(block, f.n(), f.partner(), DATA);
            }
        } else {
            f.api().sendAll(blocks, f.n(), f.partner(), DATA);
        }
        f.api().receive(f.receive(), 0, f.partner(), ACK);
    }

    private static void receiveBurst(Fixture f, Doubles[] blocks, boolean blocking) throws Exception {
        if (blocking) {
            for (Doubles block : blocks) {
                f.api().receive(block, f.n(), f.partner(), DATA);
            }
        } else {
            f.api().receiveAll(blocks, f.n(), f.partner(), DATA);
        }
        f.consume(blocks.length * f.n());
        f.api().send(f.send(), 0, f.partner(), ACK);
    }

    private static Trial shift(Fixture f) {
        int left = f.left();
        int right = f.right();
        return Collective.of(
                f,
                f.n(),
                f.n(),
                _ -> f.api().sendReceive(f.send(), right, f.receive(), left, f.n(), DATA),
                _ -> f.expect(0, f.n(), left, 0));
    }
}
