package io.gatun.shm;

import static io.gatun.core.data.Datatype.LONG;
import static io.gatun.shm.FailureTest.assertFails;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.gatun.core.Channel;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.NodeRegion;
import io.gatun.core.Receiver;
import io.gatun.core.Task;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TaskTest {
    @AutoClose
    private final Ranks ranks = new Ranks(3);

    private final MemorySegment word = MemorySegment.ofArray(new long[1]);

    @Test
    void ranksReadEachOthersLentBuffersThroughARegion() throws Exception {
        ranks.each(world -> {
            NodeRegion region = world.newRegion(4096);
            world.newTask(region::isReady).run();
            MemorySegment mine = world.allocate(8);
            mine.set(JAVA_LONG, 0, 100L + world.rank());
            int next = (world.rank() + 1) % world.size();
            // The others are parked by now, so the flag has to wake them.
            Thread.sleep(world.rank() == 0 ? 200 : 0);
            long[] seen = {0};
            world.newTask(() -> {
                        assertThat(region.lend(word, 0, 8)).isEqualTo(NodeRegion.NOT_SHARED);
                        region.signal(64L * world.rank(), region.lend(mine, 0, 8));
                        if (seen[0] == 0 && region.reached(next, 64L * next, 1)) {
                            long handle = region.memory().get(JAVA_LONG, 64L * next);
                            seen[0] = region.resolve(next, handle).get(JAVA_LONG, handle & NodeRegion.OFFSET_MASK);
                            region.signal(64L * next + 8, 1);
                        }
                        return seen[0] != 0 && region.reached((next + 1) % 3, 64L * world.rank() + 8, 1);
                    })
                    .run();
            assertThat(seen).containsExactly(100L + next);
        });
    }

    @Test
    void aFlagOfARankThatHasLeftFailsTheWait() throws Exception {
        ranks.each(world -> {
            NodeRegion region = world.newRegion(64);
            world.newTask(region::isReady).run();
            if (world.rank() == 2) {
                ranks.engine(2).close();
            } else {
                assertFails(Kind.PEER, world.newTask(() -> region.reached(2, 0, 1))::run, "rank 2 has closed");
            }
        });
    }

    @Test
    void aFailedTaskWithdrawsItsReceivesAndThrowsWhatItsStepsThrew() {
        Channel world = ranks.get(0);
        Receiver receive = world.newReceiver();
        Task task = world.newTask(() -> {
            receive.start(word, 0, 1, LONG, 1, 0);
            throw new IllegalStateException("from the steps");
        });
        assertThatIllegalStateException().isThrownBy(task::run).withMessage("from the steps");
        ranks.get(1).send(word, 0, 1, LONG, 0, 0);
        assertThat(world.receive(word, 0, 1, LONG, 1, 0, null)).isEqualTo(8);
    }

    @Test
    void stepsMayNotBlock() {
        Channel world = ranks.get(0);
        Task task = world.newTask(() -> world.receive(word, 0, 1, LONG, 1, 0, null) > 0);
        assertFails(Kind.STATE, task::run, "must not wait");
    }

    @Test
    void aTaskDrivesTheTasksThatItStarts() {
        Channel world = ranks.get(0);
        int[] turns = {0};
        Task inner = world.newTask(() -> ++turns[0] == 5);
        Task outer = world.newTask(() -> {
            if (turns[0] == 0) {
                inner.start();
            }
            return inner.isDone();
        });
        outer.start();
        outer.await();
        assertThat(turns).containsExactly(5);
    }
}
