package io.gatun;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.collectives.Blocks;
import io.gatun.core.Channel;
import io.gatun.core.Exposure;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.core.reduce.Update;
import io.gatun.file.OpenMode;
import io.gatun.file.ParallelFile;
import io.gatun.file.Position;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A datatype may be huge, so no call keeps one that the program has dropped. */
class DroppedDatatypeTest {
    private static final int LONG = 10_000;

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void noCallKeepsItsDatatype(String transport, @TempDir Path folder) {
        Gatun.runLocal(2, Map.of("transports", transport), world -> {
            Channel channel = world.channel();
            int peer = 1 - world.rank();
            MemorySegment a = channel.allocate(32 * LONG);
            MemorySegment b = channel.allocate(32 * LONG);
            try (Exposure window = channel.expose(channel.allocate(32 * LONG));
                    ParallelFile file =
                            ParallelFile.open(world, folder.resolve("f"), OpenMode.CREATE, OpenMode.WRITE)) {
                Map<String, Consumer<Datatype>> calls = Map.of(
                        "sendReceive",
                                type -> channel.sendReceive(a, 0, 1, type, peer, 0, b, 0, 1, type, peer, 0, null),
                        "broadcast", type -> world.broadcast(a, 0, 1, type, 0),
                        "allReduce", type -> world.allReduce(a, 0, type, b, 0, type, 1, Op.SUM),
                        "user's allReduce",
                                type -> world.allReduce(a, 0, type, b, 0, type, 1, Op.ordered((_, _, _, _) -> {})),
                        "allGather", type -> world.allGather(a, 0, 1, type, b, 0, Blocks.of(new long[] {1, 1}, type)),
                        "accumulate", type -> window.accumulate(a, 0, 1, type, peer, 0, type, Update.SUM),
                        "get", type -> window.get(a, 0, 1, type, peer, 0, type),
                        "writeAll", type -> file.writeAll(Position.at(0), a, 0, 1, type));
                for (String call : calls.keySet().stream().sorted().toList()) {
                    for (int blocks : new int[] {2, LONG}) {
                        WeakReference<Datatype> dropped = useOnce(calls.get(call), blocks);
                        window.fence();
                        System.gc();
                        assertThat(dropped.get()).as(call).isNull();
                    }
                }
            }
        });
    }

    private static WeakReference<Datatype> useOnce(Consumer<Datatype> call, int blocks) {
        Datatype type = Datatype.DOUBLE.vector(blocks, 1, 16);
        call.accept(type);
        return new WeakReference<>(type);
    }
}
