package io.gatun.core.simulation;

import io.gatun.core.Channel;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.SplittableRandom;

/** One rank's test buffers, of every kind that takes a path of its own. */
public final class Buffers implements AutoCloseable {
    public enum Kind {
        LIBRARY,
        NATIVE,
        ARRAY,
        CONFINED
    }

    private final Channel channel;
    private final Arena confined = Arena.ofConfined();

    public Buffers(Channel channel) {
        this.channel = channel;
    }

    public MemorySegment allocate(Kind kind, long bytes) {
        return switch (kind) {
            case LIBRARY -> channel.allocate(bytes);
            case NATIVE -> Arena.ofAuto().allocate(bytes, Long.BYTES);
            case ARRAY -> MemorySegment.ofArray(new byte[Math.toIntExact(bytes)]);
            case CONFINED -> confined.allocate(bytes);
        };
    }

    public MemorySegment any(SplittableRandom random, long bytes) {
        return allocate(Kind.values()[random.nextInt(Kind.values().length)], bytes);
    }

    public MemorySegment anyCopy(SplittableRandom random, byte[] content) {
        return any(random, content.length).copyFrom(MemorySegment.ofArray(content));
    }

    /** Any kind that other threads may use, and library memory half the time. */
    public MemorySegment anyShared(SplittableRandom random, long bytes) {
        return allocate(random.nextBoolean() ? Kind.LIBRARY : random.nextBoolean() ? Kind.NATIVE : Kind.ARRAY, bytes);
    }

    public static byte[] noise(long seed, long bytes) {
        byte[] noise = new byte[Math.toIntExact(bytes)];
        new SplittableRandom(seed).nextBytes(noise);
        return noise;
    }

    public static byte[] bytesOf(MemorySegment memory) {
        return memory.toArray(ValueLayout.JAVA_BYTE);
    }

    /** A length of up to {@code most}, with every order of magnitude as likely as any other. */
    public static int length(SplittableRandom random, int most) {
        return (int) Math.pow(most + 1.0, random.nextDouble()) - 1;
    }

    @Override
    public void close() {
        confined.close();
    }
}
