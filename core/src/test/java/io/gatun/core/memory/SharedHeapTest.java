package io.gatun.core.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.gatun.bindings.linux.CFunction;
import io.gatun.bindings.linux.Errno;
import io.gatun.core.GatunException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SharedHeapTest {
    @AutoClose
    private final SharedHeap heap = new SharedHeap();

    private record Live(Arena arena, MemorySegment memory) {}

    @Test
    void blocksAreZeroedAlignedAndApart() {
        SplittableRandom random = new SplittableRandom(1);
        List<Live> live = new ArrayList<>();
        for (int step = 0; step < 600; step++) {
            if (live.size() > 20) {
                live.remove(random.nextInt(live.size())).arena.close();
            }
            Arena arena = heap.newArena();
            long alignment = 1L << random.nextInt(16);
            MemorySegment memory = arena.allocate(random.nextLong(1L << random.nextInt(21)), alignment);
            assertThat(memory.address() % alignment).isZero();
            assertThat(memory.mismatch(MemorySegment.ofArray(new byte[(int) memory.byteSize()])))
                    .isEqualTo(-1);
            assertThat(live)
                    .allMatch(other -> other.memory.asOverlappingSlice(memory).isEmpty());
            live.add(new Live(arena, memory.fill((byte) 1)));
        }
        live.forEach(each -> each.arena.close());
    }

    @Test
    void aPinnedBlockIsReusedOnlyOnceItIsUnpinned() {
        Arena arena = heap.newArena();
        MemorySegment block = arena.allocate(8192);
        Pin pin = new Pin();
        assertThat(heap.pin(pin, block, 100, 8)).isNotNull();
        arena.close();
        try (Arena later = heap.newArena()) {
            assertThat(heap.pin(new Pin(), block, 0, 8)).isNull();
            assertThat(later.allocate(8192).address()).isNotEqualTo(block.address());
            assertThat(heap.unpin(pin)).isFalse();
            assertThat(later.allocate(8192).address()).isEqualTo(block.address());
        }
    }

    @Test
    void unreachableBlocksAreReusedWithNoPressureOnTheJavaHeap() throws InterruptedException {
        Set<Long> addresses = new HashSet<>();
        for (int i = 0; i < 200; i++) {
            addresses.add(heap.allocate(64 << 20).address());
            Thread.sleep(1);
        }
        assertThat(addresses).hasSizeLessThan(100);
    }

    @Test
    void blocksOutliveTheHeap() {
        try (Arena arena = heap.newArena()) {
            MemorySegment block = arena.allocate(1 << 20).fill((byte) 7);
            heap.close();
            assertThat(block.get(JAVA_BYTE, 99)).isEqualTo((byte) 7);
            assertThatExceptionOfType(GatunException.class).isThrownBy(() -> arena.allocate(1));
        }
    }

    @Test
    void aBufferThatKeepsGrowingSeldomNeedsANewChunk() {
        Set<Chunk> chunks = new HashSet<>();
        for (long mebibytes = 128; mebibytes <= 1024; mebibytes += 2) {
            try (Arena arena = heap.newArena()) {
                chunks.add(heap.chunkOf(arena.allocate(mebibytes << 20), 0));
            }
        }
        assertThat(chunks).hasSizeLessThan(30);
    }

    @Test
    void arenasThatAreDroppedGiveTheirMemoryBack() throws InterruptedException {
        MemorySegment kept = heap.newArena().allocate(1 << 20).asSlice(8).fill((byte) 1);
        Set<Long> addresses = new HashSet<>();
        while (addresses.add(heap.newArena().allocate(64 << 20).address())) {
            assertThat(addresses).hasSizeLessThan(40);
            Thread.sleep(10);
        }
        assertThat(kept.toArray(JAVA_BYTE)).containsOnly(1);
    }

    @Test
    void memoryIsPrivateOnlyWhileNoFileCanBeHad() {
        try (Arena arena = heap.newArena()) {
            CFunction.inject((name, _) -> name.equals("memfd_create") ? Errno.EMFILE : 0);
            MemorySegment fallback = arena.allocate(100_000, 1 << 16);
            assertThat(heap.lease(64)).isNull();
            CFunction.inject(null);
            assertThat(heap.chunkOf(fallback, 0)).isNull();
            assertThat(fallback.address() % (1 << 16)).isZero();
            assertThat(fallback.toArray(JAVA_BYTE)).containsOnly(0);
            assertThat(heap.chunkOf(arena.allocate(100_000), 0)).isNotNull();
        } finally {
            CFunction.inject(null);
        }
    }

    @Test
    void noMemoryAtAllIsAnErrorWithTheCause() {
        CFunction.inject((name, _) -> name.equals("mmap") || name.equals("calloc") ? Errno.ENOMEM : 0);
        try {
            assertThatExceptionOfType(GatunException.class)
                    .isThrownBy(() -> heap.allocate(100))
                    .withMessageContainingAll("100 bytes", "Cannot allocate memory");
        } finally {
            CFunction.inject(null);
        }
    }
}
