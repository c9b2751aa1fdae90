package io.gatun;

import static io.gatun.core.data.Datatype.BYTE;
import static io.gatun.core.data.Datatype.DOUBLE;
import static io.gatun.core.data.Datatype.FLOAT;
import static io.gatun.core.data.Datatype.INT;
import static java.lang.foreign.MemorySegment.ofArray;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.collectives.Blocks;
import io.gatun.core.Channel;
import io.gatun.core.Exposure;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.core.reduce.Update;
import io.gatun.file.OpenMode;
import io.gatun.file.ParallelFile;
import io.gatun.file.Position;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An array of elements wider than a byte must agree with its datatype, and be cut at whole elements. */
class TypedArrayTest {
    private record Use(MemorySegment data, long offset, long count, Datatype type) {}

    private static final Datatype RECORD =
            Datatype.struct(new long[] {1, 1}, new long[] {0, 8}, new Datatype[] {DOUBLE, INT});

    private static final List<Use> OF_ANOTHER_TYPE = List.of(
            new Use(ofArray(new float[16]), 0, 2, DOUBLE),
            new Use(ofArray(new long[16]), 0, 2, DOUBLE),
            new Use(ofArray(new int[16]), 0, 2, FLOAT.vector(2, 1, 8)),
            new Use(ofArray(new char[16]), 0, 2, Datatype.SHORT),
            new Use(ofArray(new double[16]), 0, 2, Datatype.DOUBLE_INT),
            new Use(ofArray(new double[16]), 0, 2, RECORD));

    private static final List<Use> CUT = List.of(
            new Use(ofArray(new double[16]), 1, 2, DOUBLE),
            new Use(ofArray(new double[16]).asSlice(4), 0, 2, DOUBLE),
            new Use(ofArray(new double[16]), 1, 8, BYTE),
            new Use(ofArray(new short[16]), 0, 3, BYTE),
            new Use(ofArray(new int[16]), 0, 1, INT.vector(2, 1, 6)),
            new Use(ofArray(new int[16]), 0, 2, INT.resized(0, 6)));

    private static final List<Use> SOUND = List.of(
            new Use(ofArray(new double[16]), 8, 2, DOUBLE.byteSwapped()),
            new Use(ofArray(new double[16]).asSlice(4), 4, 2, Datatype.DOUBLE_COMPLEX),
            new Use(ofArray(new double[16]), 8, 16, BYTE),
            new Use(ofArray(new double[16]), 0, 1, BYTE.vector(2, 8, 24)),
            new Use(ofArray(new double[16]), 3, 5, Datatype.PACKED),
            new Use(ofArray(new int[16]), 4, 2, Datatype.INT_INT),
            new Use(ofArray(new long[16]), 0, 2, RECORD.untyped()),
            new Use(ofArray(new byte[64]), 1, 2, RECORD),
            new Use(Arena.global().allocate(64), 1, 2, RECORD));

    private static void assertRefused(Kind kind, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        GatunException.class,
                        e -> assertThat(e.kind()).as(e.toString()).isEqualTo(kind));
    }

    private static List<Runnable> callsWith(Use use, Communicator world, Exposure window, ParallelFile file) {
        Channel channel = world.channel();
        MemorySegment plain = ofArray(new byte[256]);
        Blocks blocks = Blocks.of(new long[] {use.count}, use.type);
        return List.of(
                () -> channel.send(use.data, use.offset, use.count, use.type, Channel.NO_RANK, 0),
                () -> channel.receive(use.data, use.offset, use.count, use.type, Channel.NO_RANK, 0, null),
                () -> world.broadcast(use.data, use.offset, use.count, use.type, 0),
                () -> world.allGather(plain, 0, use.count, use.type, use.data, use.offset, blocks),
                () -> window.put(use.data, use.offset, use.count, use.type, 0, 0, use.type),
                () -> window.get(use.data, use.offset, use.count, use.type, 0, 0, use.type),
                () -> file.write(Position.at(0), use.data, use.offset, use.count, use.type),
                () -> file.read(Position.at(0), use.data, use.offset, use.count, use.type));
    }

    @Test
    void everyKindOfCallChecksItsArray(@TempDir Path folder) {
        Gatun.runLocal(1, Map.of(), world -> {
            try (Exposure window = world.channel().expose(world.channel().allocate(256));
                    ParallelFile file = ParallelFile.open(
                            world, folder.resolve("f"), OpenMode.CREATE, OpenMode.READ, OpenMode.WRITE)) {
                SOUND.forEach(use -> callsWith(use, world, window, file).forEach(Runnable::run));
                for (Use use : OF_ANOTHER_TYPE) {
                    callsWith(use, world, window, file).forEach(call -> assertRefused(Kind.TYPE, call::run));
                }
                for (Use use : CUT) {
                    callsWith(use, world, window, file).forEach(call -> assertRefused(Kind.BUFFER, call::run));
                }
            }
        });
    }

    @Test
    void aReductionComputesOnlyWithTheArraysOwnElements() {
        Gatun.runLocal(2, Map.of(), world -> {
            double[] sum = new double[2];
            for (int i = 0; i < 3; i++) { // A repeated call takes a shorter way.
                world.allReduce(ofArray(new double[] {1, 2}), ofArray(sum), DOUBLE, Op.SUM);
            }
            assertRefused(Kind.TYPE, () -> world.allReduce(ofArray(new float[4]), ofArray(sum), DOUBLE, Op.SUM));
            assertRefused(Kind.TYPE, () -> world.allReduce(ofArray(sum), ofArray(new float[4]), DOUBLE, Op.SUM));
            assertRefused(Kind.TYPE, () -> world.allReduce(ofArray(new double[2]), ofArray(sum), BYTE, Op.SUM));
            assertThat(sum).containsExactly(2, 4);
            long[] bits = new long[1];
            world.allReduce(ofArray(new long[] {1L << world.rank()}), ofArray(bits), BYTE, Op.BIT_OR);
            assertThat(bits).containsExactly(3);
        });
    }

    @Test
    void anExposedArrayRefusesAccessesThatDisagree() {
        Gatun.runLocal(2, Map.of(), world -> {
            float[] exposed = new float[8];
            MemorySegment one = ofArray(new float[] {1});
            try (Exposure window = world.channel().expose(ofArray(exposed))) {
                for (int i = 0; i < 2; i++) {
                    int to = i;
                    assertRefused(Kind.TYPE, () -> {
                        window.accumulate(ofArray(new double[] {1}), 0, 1, DOUBLE, to, 0, DOUBLE, Update.SUM);
                        window.flush(to);
                    });
                    assertThatThrownBy(() -> {
                                window.put(one, 0, 1, FLOAT, to, 2, FLOAT);
                                window.flush(to);
                            })
                            .hasMessageContaining("its elements");
                    assertRefused(Kind.TYPE, () -> window.accumulate(one, 0, 4, BYTE, to, 0, BYTE, Update.SUM));
                    window.accumulate(one, 0, 1, FLOAT, to, 4, FLOAT, Update.SUM);
                }
                window.fence();
                assertThat(exposed).containsExactly(0, 2, 0, 0, 0, 0, 0, 0);
            }
        });
    }

    @Test
    void algorithmsMayCutAnArrayAnywhere() {
        double[] expected = new Random(1).doubles(100_003).toArray();
        Gatun.runLocal(3, Map.of("transports", "tcp", "algorithms", "broadcast=scatter-allgather"), world -> {
            double[] data = world.rank() == 0 ? expected : new double[expected.length];
            world.broadcast(ofArray(data), 0);
            assertThat(data).isEqualTo(expected);
        });
    }
}
