package io.gatun.internal.window;

import io.gatun.core.Channel;
import io.gatun.core.Exposure;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.Status;
import io.gatun.core.data.Datatype;
import io.gatun.internal.Interrupts;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Post-start-complete-wait: an empty message from each target to each of its origins, and one back. */
public final class WindowEpochs {
    private static final int POSTED = 0;
    private static final int COMPLETED = 1;

    private final Channel channel;
    private final Exposure data;
    private final Status ignored = new Status();

    /** The messages of the open post. */
    private Request @Nullable [] posted;

    /** The targets of the open start. */
    private int @Nullable [] started;

    public WindowEpochs(Channel channel, Exposure data) {
        this.channel = channel;
        this.data = data;
    }

    private int[] ranksOf(Group group) {
        int[] ranks = new int[group.size()];
        for (int i = 0; i < ranks.length; i++) {
            ranks[i] = group.translate(i, channel.group());
            if (ranks[i] == Group.ABSENT) {
                throw new GatunException(Kind.GROUP, group.member(i) + " is not one of the window's ranks");
            }
        }
        return ranks;
    }

    public void post(Group group) {
        if (posted != null) {
            throw new GatunException(Kind.EPOCH, "cannot post again before the wait for the previous post has ended");
        }
        int[] origins = ranksOf(group);
        Request[] messages = new Request[2 * origins.length];
        for (int i = 0; i < origins.length; i++) {
            messages[2 * i] = channel.startReceive(MemorySegment.NULL, 0, 0, Datatype.BYTE, origins[i], COMPLETED);
            messages[2 * i + 1] =
                    channel.startSend(MemorySegment.NULL, 0, 0, Datatype.BYTE, origins[i], POSTED, SendMode.STANDARD);
        }
        posted = messages;
    }

    public void start(Group group) {
        if (started != null) {
            throw new GatunException(Kind.EPOCH, "cannot start again before the previous start is complete");
        }
        int[] targets = ranksOf(group);
        for (int target : targets) {
            Interrupts.receive(channel, MemorySegment.NULL, 0, 0, Datatype.BYTE, target, POSTED, ignored);
        }
        started = targets;
    }

    public void complete() {
        int[] targets = started;
        if (targets == null) {
            throw new GatunException(Kind.EPOCH, "there is no start to complete");
        }
        started = null;
        try {
            data.flushAll();
        } finally {
            for (int target : targets) {
                channel.send(MemorySegment.NULL, 0, 0, Datatype.BYTE, target, COMPLETED);
            }
        }
    }

    private Request[] openPost() {
        if (posted == null) {
            throw new GatunException(Kind.EPOCH, "there is no post to wait for");
        }
        return posted;
    }

    public void await() {
        for (Request message : openPost()) {
            Interrupts.await(message);
        }
        posted = null;
    }

    public boolean test() {
        for (Request message : openPost()) {
            if (!message.test()) {
                return false;
            }
        }
        posted = null;
        return true;
    }
}
