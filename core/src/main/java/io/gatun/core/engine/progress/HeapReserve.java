package io.gatun.core.engine.progress;

import java.lang.ref.SoftReference;

/**
 * Keeps service threads out of their engines while the Java heap is full, since a turn that is cut short can fail a rank.
 * The collector clears the reserve before it throws, which also leaves room for a turn that is under way.
 */
final class HeapReserve {
    private static final int BYTES = 256 * 1024;
    private static volatile SoftReference<byte[]> reserve = new SoftReference<>(null);

    private HeapReserve() {}

    /** Throws {@link OutOfMemoryError} while the heap is full. */
    static void require() {
        if (reserve.get() == null) {
            reserve = new SoftReference<>(new byte[BYTES]);
        }
    }
}
