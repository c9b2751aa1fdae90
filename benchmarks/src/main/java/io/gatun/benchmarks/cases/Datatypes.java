package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.GatunApi;
import io.gatun.benchmarks.rank.MpiApi;
import io.gatun.benchmarks.rank.Trial;
import io.gatun.core.data.Datatype;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import mpi.MPI;
import mpi.MPIException;

/** Round trips in which both ends use a derived datatype that covers half of its span. The twin of datatypes.c. */
final class Datatypes {
    private enum Shape {
        VECTOR,
        INDEXED,
        STRUCT
    }

    static final List<Case> CASES = List.of(
            of("type_column", Shape.VECTOR, 1),
            of("type_triples", Shape.VECTOR, 3),
            of("type_rows", Shape.VECTOR, 32),
            of("type_indexed", Shape.INDEXED, 2),
            of("type_struct", Shape.STRUCT, 1).notOnArrays());

    private interface Transfer {
        void run() throws Exception;
    }

    private record Calls(Transfer send, Transfer receive) {}

    private final Fixture f;
    private final Shape shape;
    private final int[] lengths;
    private final int[] places;

    /** Blocks of {@code width} doubles; indexed ones are one shorter or longer in turn. */
    private Datatypes(Fixture f, Shape shape, int width) {
        this.f = f;
        this.shape = shape;
        int block = Math.min(width, f.n());
        int blocks = shape == Shape.STRUCT ? Math.max(2, f.n() & -2) : f.n() / block;
        lengths = IntStream.range(0, blocks)
                .map(i -> shape == Shape.INDEXED ? block + (i + 1) % 3 - 1 : block)
                .toArray();
        places = IntStream.range(0, blocks).map(i -> 2 * block * i).toArray();
    }

    private static Case of(String name, Shape shape, int width) {
        return Case.of(name, f -> f.isPaired() ? new Datatypes(f, shape, width).trial() : Trial.REST)
                .forRanks(PointToPoint.PAIRS)
                .forApis(api -> api.equals(GatunApi.NAME) || api.equals(MpiApi.NAME));
    }

    private Trial trial() throws MPIException {
        Calls calls = switch (f.api()) {
            case GatunApi api -> gatunCalls(api);
            case MpiApi _ -> mpiCalls();
            default -> new Calls(() -> {}, () -> {}); // Moves nothing, and so fails the check.
        };
        return Trial.of(
                _ -> {
                    f.produce(2 * f.n());
                    if (f.leads()) {
                        calls.send.run();
                    }
                    calls.receive.run();
                    if (!f.leads()) {
                        calls.send.run();
                    }
                    f.consume(2 * f.n());
                },
                _ -> {
                    for (int i = 0; i < places.length; i++) {
                        f.expect(places[i], lengths[i], f.partner(), places[i]);
                    }
                },
                2);
    }

    /** A struct is a double and two ints, which stand for two blocks. */
    private int count() {
        return shape == Shape.STRUCT ? places.length / 2 : 1;
    }

    private Calls gatunCalls(GatunApi api) {
        Datatype type = switch (shape) {
            case VECTOR -> Datatype.DOUBLE.vector(places.length, lengths[0], 2L * Double.BYTES * lengths[0]);
            case INDEXED ->
                Datatype.DOUBLE.indexed(
                        Arrays.stream(lengths).asLongStream().toArray(),
                        Arrays.stream(places)
                                .mapToLong(Datatype.DOUBLE::offsetOf)
                                .toArray());
            case STRUCT ->
                Datatype.struct(new long[] {1, 2}, new long[] {0, 16}, new Datatype[] {Datatype.DOUBLE, Datatype.INT})
                        .resized(0, 32);
        };
        return new Calls(
                () -> api.world().send(f.send().segment(), 0, count(), type, f.partner(), 0),
                () -> api.world().receive(f.receive().segment(), 0, count(), type, f.partner(), 0));
    }

    private Calls mpiCalls() throws MPIException {
        mpi.Datatype type = switch (shape) {
            case VECTOR -> mpi.Datatype.createVector(places.length, lengths[0], 2 * lengths[0], MPI.DOUBLE);
            case INDEXED -> mpi.Datatype.createIndexed(lengths, places, MPI.DOUBLE);
            case STRUCT ->
                mpi.Datatype.createResized(
                        mpi.Datatype.createStruct(
                                new int[] {1, 2}, new int[] {0, 16}, new mpi.Datatype[] {MPI.DOUBLE, MPI.INT}),
                        0,
                        32);
        };
        type.commit();
        return new Calls(
                () -> MPI.COMM_WORLD.send(f.send().message(), count(), type, f.partner(), 0),
                () -> MPI.COMM_WORLD.recv(f.receive().message(), count(), type, f.partner(), 0));
    }
}
