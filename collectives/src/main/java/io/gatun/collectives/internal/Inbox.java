package io.gatun.collectives.internal;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.Group;
import io.gatun.core.Message;
import io.gatun.core.Request;
import io.gatun.core.Steps;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;

/**
 * Hands messages to a handler as they arrive, whatever the rank is doing, for as long as its owner keeps it reachable. Any
 * thread may run it, to take those that came before. It listens once it has been given to {@link Channel#onArrival}.
 */
public record Inbox(Channel channel, int tag, Inbox.Handler handler) implements Runnable {
    /** Runs under the rules of {@link Steps#advance()}. */
    public interface Handler {
        void handle(int from, int tag, byte[] data);
    }

    @Override
    public void run() {
        try {
            for (Message message; (message = channel.tryTake(Channel.ANY_SOURCE, tag)) != null; ) {
                read(message);
            }
        } catch (GatunException closedOrBroken) {
            // It is only thrown when no message is left.
        }
    }

    private void read(Message message) {
        int from = message.status().source();
        int sentTag = message.status().tag();
        byte[] data = new byte[Math.toIntExact(message.status().bytes())];
        Request receive = message.startReceive(MemorySegment.ofArray(data), 0, data.length, Datatype.BYTE);
        Steps reading = () -> {
            try {
                if (!receive.isDone()) {
                    return false;
                }
                handler.handle(from, sentTag, data);
            } catch (GatunException senderIsGone) {
                // The others are still served.
            }
            return true;
        };
        if (!reading.advance()) {
            // A task of the channel itself would fail once any of its ranks had died.
            Group self = channel.group().include(channel.rank());
            channel.open(channel.newContext(), self, self).newTask(reading).start();
        }
    }
}
