package io.gatun.core;

import java.lang.foreign.MemorySegment;

/** Tells which buffers must be copied before {@link Task#start()} lets other threads use them. Any thread may call. */
public final class Confinement {
    /** Never started, and holds none of its maker's thread-locals. */
    private static final Thread STRANGER = new Thread(null, null, "gatun-stranger", 0, false);

    private Confinement() {}

    /** Whether only one thread may access the segment. */
    public static boolean isConfined(MemorySegment data) {
        return !data.isAccessibleBy(STRANGER);
    }
}
