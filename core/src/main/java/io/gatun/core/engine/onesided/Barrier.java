package io.gatun.core.engine.onesided;

import io.gatun.core.Channel;
import io.gatun.core.Receiver;
import io.gatun.core.SendMode;
import io.gatun.core.Sender;
import io.gatun.core.Steps;
import io.gatun.core.Task;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;

/** Lets the ranks of an exposure wait for each other: in round k, each tells the rank 2^k places on. One thread at a time. */
final class Barrier implements Steps {
    private final Channel channel;
    private final Task task;
    private final Sender sender;
    private final Receiver receiver;
    private long distance;

    Barrier(Channel channel) {
        this.channel = channel;
        task = channel.newTask(this);
        sender = channel.newSender();
        receiver = channel.newReceiver();
    }

    void await() {
        distance = 1;
        task.run();
    }

    @Override
    public boolean advance() {
        int size = channel.size();
        while (receiver.isDone() && sender.isDone()) {
            if (distance >= size) {
                return true;
            }
            int to = (int) ((channel.rank() + distance) % size);
            int from = Math.floorMod(channel.rank() - distance, size);
            sender.start(MemorySegment.NULL, 0, 0, Datatype.BYTE, to, 0, SendMode.STANDARD);
            receiver.start(MemorySegment.NULL, 0, 0, Datatype.BYTE, from, 0);
            distance *= 2;
        }
        return false;
    }

    @Override
    public String name() {
        return "fence";
    }
}
