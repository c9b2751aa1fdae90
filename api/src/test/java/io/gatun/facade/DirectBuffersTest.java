package io.gatun.facade;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.Gatun;
import io.gatun.core.Channel;
import io.gatun.core.engine.Heaps;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Only a JVM's first mappings are certain, so the test that uses them up comes last. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DirectBuffersTest {
    private static final int LARGE = 1 << 20;

    private static void inAJob(Consumer<Channel> test) {
        Gatun.runLocal(1, world -> test.accept(world.channel()));
    }

    private static boolean isLibraryMemory(Channel channel, Buffer buffer) {
        return Heaps.of(channel).chunkOf(JavaMemory.of(buffer).segment(), 0) != null;
    }

    @ParameterizedTest
    @ValueSource(ints = {12, 64, 32 * 1024, 32 * 1024 + 1, LARGE})
    void aBufferIsZeroedLibraryMemoryWithoutASession(int bytes) {
        inAJob(channel -> {
            ByteBuffer buffer = DirectBuffers.allocate(bytes, channel);
            assertThat(isLibraryMemory(channel, buffer)).isTrue();
            assertThat(buffer).isEqualTo(ByteBuffer.allocate(bytes));
            // A buffer with a session gives that same scope each time.
            assertThat(MemorySegment.ofBuffer(buffer).scope())
                    .isNotSameAs(MemorySegment.ofBuffer(buffer).scope());
            MemorySegment view = JavaMemory.of(
                            buffer.slice(4, 8).asReadOnlyBuffer().asIntBuffer())
                    .segment();
            buffer.put(5, (byte) 7);
            assertThat(view.toArray(JAVA_BYTE)).containsExactly(0, 7, 0, 0, 0, 0, 0, 0);
            assertThat(view.isReadOnly()).isTrue();
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {64, LARGE})
    void aSliceLeadsBackToItsBufferAndNoFurther(int bytes) {
        inAJob(channel -> {
            for (Channel maker : new Channel[] {channel, channel, null}) {
                ByteBuffer buffer = DirectBuffers.allocate(bytes, maker).put(0, (byte) 3);
                ByteBuffer next = DirectBuffers.allocate(bytes, maker);
                for (int offset : new int[] {0, 9, bytes}) {
                    MemorySegment whole = JavaMemory.of(buffer.slice(offset, bytes - offset))
                            .widened()
                            .segment();
                    assertThat(whole.byteSize()).isEqualTo(bytes);
                    assertThat(whole.get(JAVA_BYTE, 0)).isEqualTo((byte) 3);
                }
                assertThat(next.get(0)).isZero();
            }
        });
    }

    @Test
    void whateverIsMadeFromABufferKeepsItsMemory() {
        List<Function<ByteBuffer, Object>> derivations = List.of(
                buffer -> buffer.slice().duplicate(),
                buffer -> buffer.asReadOnlyBuffer().asDoubleBuffer().slice(),
                buffer -> JavaMemory.of(buffer).segment().asSlice(0, 8));
        inAJob(channel -> {
            List<Object> kept = new ArrayList<>();
            for (var derive : derivations) {
                kept.add(derive.apply(DirectBuffers.allocate(LARGE, channel).put(0, (byte) 1)));
            }
            // Freeing zeroes the pages. This one is watched through its chunk, which does not keep it.
            MemorySegment dropped =
                    watch(channel, DirectBuffers.allocate(LARGE, channel).put(0, (byte) 1));
            while (dropped.get(JAVA_BYTE, 0) != 0) {
                System.gc();
            }
            System.gc();
            for (Object object : kept) {
                MemorySegment memory = object instanceof MemorySegment own
                        ? own
                        : JavaMemory.of(object).segment();
                assertThat(memory.get(JAVA_BYTE, 0)).isEqualTo((byte) 1);
            }
        });
    }

    private static MemorySegment watch(Channel channel, ByteBuffer buffer) {
        MemorySegment memory = JavaMemory.of(buffer).segment();
        var chunk = Heaps.of(channel).chunkOf(memory, 0);
        return chunk.memory().asSlice(memory.address() - chunk.address());
    }

    @Test
    @Order(Order.DEFAULT + 1)
    void aProgramThatKeepsMakingBuffersGetsPlainOnesButForTinyOnes() {
        inAJob(channel -> {
            int shared = 0;
            while (isLibraryMemory(channel, DirectBuffers.allocate(16 * LARGE, channel))) {
                shared++;
            }
            assertThat(shared).isBetween(1, 64);
            for (int i = 0; i < 10_000; i++) {
                assertThat(isLibraryMemory(channel, DirectBuffers.allocate(12, channel)))
                        .isTrue();
            }
        });
    }
}
