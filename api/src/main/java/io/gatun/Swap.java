package io.gatun;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Receiver;
import io.gatun.core.SendMode;
import io.gatun.core.Sender;
import io.gatun.core.Status;
import io.gatun.core.Steps;
import io.gatun.core.Task;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A send and a receive as one blocking task, which unlike two requests need not copy confined buffers. Reusable. */
final class Swap implements Steps {
    static final class Half {
        private MemorySegment data = MemorySegment.NULL;
        private long offset;
        private long count;
        private Datatype type = Datatype.BYTE;
        private int rank;
        private int tag;

        void set(MemorySegment data, long offset, long count, Datatype type, int rank, int tag) {
            this.data = data;
            this.offset = offset;
            this.count = count;
            this.type = type;
            this.rank = rank;
            this.tag = tag;
        }
    }

    final Half out = new Half();
    final Half in = new Half();

    private final Sender sender;
    private final Receiver receiver;
    private final Task task;
    private final int sources;
    private boolean started;

    Swap(Channel channel) {
        sender = channel.newSender();
        receiver = channel.newReceiver();
        sources = channel.remoteGroup().size();
        task = channel.newTask(this);
    }

    long run(@Nullable Status status) {
        // The send starts first, and must not go out if the receive will be refused.
        in.type.checkFits(in.data, in.offset, in.count);
        if (in.rank < Channel.NO_RANK || in.rank >= sources) {
            throw new GatunException(Kind.RANK, "the source " + in.rank + " is not one of " + sources + " ranks");
        }
        if (in.tag < Channel.ANY_TAG) {
            throw new GatunException(Kind.TAG, "tag " + in.tag + " is negative");
        }
        started = false;
        task.run();
        in.data = MemorySegment.NULL;
        out.data = MemorySegment.NULL;
        if (status != null) {
            receiver.status(status);
        }
        return receiver.bytes();
    }

    @Override
    public boolean advance() {
        if (!started) {
            started = true;
            sender.start(out.data, out.offset, out.count, out.type, out.rank, out.tag, SendMode.STANDARD);
            receiver.start(in.data, in.offset, in.count, in.type, in.rank, in.tag);
        }
        return sender.isDone() && receiver.isDone();
    }

    @Override
    public String name() {
        return "sendReceive";
    }
}
