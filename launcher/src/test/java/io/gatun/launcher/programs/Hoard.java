package io.gatun.launcher.programs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.gatun.Gatun;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Two ranks swap 128 MiB of library memory, and of an array, and then run {@link Traffic}. */
public final class Hoard {
    private static final int BYTES = 128 << 20;

    private Hoard() {}

    public static void main(String[] args) {
        try (Gatun job = Gatun.init();
                Arena arena = job.newArena()) {
            int peer = 1 - job.world().rank();
            MemorySegment in = arena.allocate(BYTES);
            for (MemorySegment out :
                    new MemorySegment[] {arena.allocate(BYTES), MemorySegment.ofArray(new byte[BYTES])}) {
                job.world().sendReceive(out.fill((byte) (peer + 1)), peer, in.fill((byte) 0), peer, 0);
                if (in.get(JAVA_BYTE, BYTES - 1) != job.world().rank() + 1) {
                    throw new AssertionError("the message did not arrive whole");
                }
            }
        }
        Traffic.main(args);
    }
}
