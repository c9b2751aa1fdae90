package io.gatun.stress;

import static io.gatun.bindings.linux.RawMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.gatun.core.transport.Link;
import io.gatun.shm.Duplex;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** One end of the smallest ring. It sends numbered frames, and checks every word of those that it takes. */
final class RingEnd {
    /** Lengths that go in a mailbox if it is free, in the header's line, and in the ring of bodies. */
    static final int TINY = 16;

    static final int SHORT = 48;
    static final int LONG = 120;

    private static final int RING_BYTES = 512;

    int sent;
    int received;
    int faults;

    private final MemorySegment memory;
    private final Duplex frames;

    RingEnd() {
        this(Arena.ofAuto().allocate(Duplex.bytesFor(RING_BYTES), 64), 0);
    }

    private RingEnd(MemorySegment memory, int side) {
        this.memory = memory;
        frames = new Duplex(memory.address(), RING_BYTES, side);
    }

    RingEnd otherEnd() {
        return new RingEnd(memory, 1);
    }

    /** It would pass for a header, if a reader looked in the wrong place. */
    private static int word(int number, int bytes) {
        return 1 << 31 | number << 8 | bytes;
    }

    boolean send(int bytes) {
        long frame = frames.claim(bytes);
        if (frame == Link.NO_FRAME) {
            return false;
        }
        for (int at = 0; at < bytes; at += Integer.BYTES) {
            ALL.set(JAVA_INT, frame + at, word(sent, bytes));
        }
        frames.commit();
        sent++;
        return true;
    }

    void poll(int times) {
        for (int i = 0; i < times; i++) {
            long frame = frames.peek();
            if (frame != Link.NO_FRAME) {
                int bytes = frames.frameBytes();
                faults += bytes < TINY ? 1 : 0;
                for (int at = 0; at < bytes; at += Integer.BYTES) {
                    faults += ALL.get(JAVA_INT, frame + at) == word(received, bytes) ? 0 : 1;
                }
                frames.release();
                received++;
            }
        }
    }

    /** Takes the rest, and counts the words that were torn, stale or out of order, and frames lost or doubled. */
    int faultsOfFramesFrom(RingEnd writer) {
        poll(writer.sent + 1);
        return faults + Math.abs(writer.sent - received);
    }
}
