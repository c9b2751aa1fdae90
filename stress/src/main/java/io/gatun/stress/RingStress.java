package io.gatun.stress;

import static io.gatun.stress.RingEnd.LONG;
import static io.gatun.stress.RingEnd.SHORT;
import static io.gatun.stress.RingEnd.TINY;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** Races on a link's rings and mailboxes. A result is how far the race got, and the number of faults. */
public final class RingStress {
    private RingStress() {}

    /** A frame in the mailbox keeps its place among those in the ring. */
    @JCStressTest
    @Outcome(id = "[0-5], 0", expect = ACCEPTABLE)
    @State
    public static class MailboxAndRing {
        private final RingEnd writer = new RingEnd();
        private final RingEnd reader = writer.otherEnd();

        @Actor
        public void write() {
            writer.send(SHORT);
            writer.send(TINY);
            writer.send(LONG);
            writer.send(TINY);
            writer.send(TINY);
        }

        @Actor
        public void read(II_Result result) {
            reader.poll(12);
            result.r1 = reader.received;
        }

        @Arbiter
        public void check(II_Result result) {
            result.r2 = reader.faultsOfFramesFrom(writer);
        }
    }

    /** Both mailboxes lie in one line, and each is written again as soon as its frame is acknowledged. */
    @JCStressTest
    @Outcome(id = "[0-6], 0", expect = ACCEPTABLE)
    @State
    public static class CrossingMailboxes {
        private final RingEnd first = new RingEnd();
        private final RingEnd second = first.otherEnd();

        @Actor
        public void ask() {
            for (int turn = 0; turn < 3; turn++) {
                first.send(TINY);
                first.poll(4);
            }
        }

        @Actor
        public void answer() {
            for (int turn = 0; turn < 3; turn++) {
                second.poll(4);
                second.send(TINY);
            }
        }

        @Arbiter
        public void check(II_Result result) {
            result.r1 = first.received + second.received;
            result.r2 = first.faultsOfFramesFrom(second) + second.faultsOfFramesFrom(first);
        }
    }

    /** The writer of a full ring reuses room only once it has been read, and the last lap is not taken for this one. */
    @JCStressTest
    @Outcome(id = "[0-9]+, 0", expect = ACCEPTABLE)
    @State
    public static class FullRing {
        private final RingEnd writer = new RingEnd();
        private final RingEnd reader = writer.otherEnd();

        public FullRing() {
            boolean room = true;
            while (room) {
                room = writer.send(LONG);
            }
        }

        @Actor
        public void write() {
            for (int turn = 0; turn < 4; turn++) {
                writer.send(LONG);
                writer.send(TINY);
                writer.send(SHORT);
            }
        }

        @Actor
        public void read() {
            reader.poll(16);
        }

        @Arbiter
        public void check(II_Result result) {
            result.r1 = writer.sent;
            result.r2 = reader.faultsOfFramesFrom(writer);
        }
    }
}
