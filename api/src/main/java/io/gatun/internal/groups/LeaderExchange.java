package io.gatun.internal.groups;

import io.gatun.core.Channel;
import io.gatun.core.Message;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.Steps;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Swaps one message with another group's leader. It is a task of the leader's own group, so it ignores interrupts, and
 * ends when that group or the bridge fails.
 */
public final class LeaderExchange implements Steps {
    private final Channel bridge;
    private final int other;
    private final int tag;
    private final MemorySegment ours;
    private final LongConsumer checkLength;
    private @Nullable Request sending;
    private @Nullable Request receiving;
    private byte[] theirs = {};

    /** @param checkLength throws for a message that is not the other leader's, which then stays unread */
    public LeaderExchange(Channel bridge, int other, int tag, MemorySegment ours, LongConsumer checkLength) {
        this.bridge = bridge;
        this.other = other;
        this.tag = tag;
        this.ours = ours;
        this.checkLength = checkLength;
    }

    public byte[] runFor(Channel group) {
        group.newTask(this).run();
        return theirs;
    }

    @Override
    public boolean advance() {
        if (sending == null) {
            sending = bridge.startSend(ours, 0, ours.byteSize(), Datatype.BYTE, other, tag, SendMode.STANDARD);
        }
        if (receiving == null) {
            receiving = tryReceive();
        }
        return sending.isDone() && receiving != null && receiving.isDone();
    }

    private @Nullable Request tryReceive() {
        var waiting = bridge.tryProbe(other, tag);
        if (waiting == null) {
            return null;
        }
        checkLength.accept(waiting.bytes());
        Message message = bridge.tryTake(other, tag);
        if (message == null) {
            return null;
        }
        theirs = new byte[Math.toIntExact(message.status().bytes())];
        return message.startReceive(MemorySegment.ofArray(theirs), 0, theirs.length, Datatype.BYTE);
    }

    @Override
    public String name() {
        return "the other leader's message from rank " + other + ", tag " + tag;
    }
}
