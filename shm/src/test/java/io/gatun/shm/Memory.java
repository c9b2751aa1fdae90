package io.gatun.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.gatun.core.Channel;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** The kinds of buffer that take different paths. */
enum Memory {
    LIBRARY,
    NATIVE,
    CONFINED,
    ARRAY;

    MemorySegment allocate(Channel channel, Arena confined, long bytes) {
        return switch (this) {
            case LIBRARY -> channel.allocate(bytes);
            case NATIVE -> Arena.ofAuto().allocate(bytes);
            case CONFINED -> confined.allocate(bytes);
            case ARRAY -> MemorySegment.ofArray(new byte[Math.toIntExact(bytes)]);
        };
    }

    static Memory any(SplittableRandom random) {
        return List.of(values()).get(random.nextInt(values().length));
    }

    static byte[] pattern(long seed, int bytes) {
        byte[] pattern = new byte[bytes];
        new SplittableRandom(seed).nextBytes(pattern);
        return pattern;
    }

    static MemorySegment fill(MemorySegment buffer, long seed) {
        return buffer.copyFrom(MemorySegment.ofArray(pattern(seed, (int) buffer.byteSize())));
    }

    static boolean holds(MemorySegment buffer, long seed) {
        return Arrays.equals(buffer.toArray(JAVA_BYTE), pattern(seed, (int) buffer.byteSize()));
    }
}
