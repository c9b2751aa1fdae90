package io.gatun.collectives.message;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;
import io.gatun.collectives.Stage;
import io.gatun.core.Channel;
import io.gatun.core.Message;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The sparse all-to-all by non-blocking consensus (NBX). A rank accepts whatever comes, and enters a barrier once all its
 * own messages have been accepted; so when the barrier ends, none is left.
 */
public final class Consensus implements Algorithm {
    private @Nullable Channel channel;

    /** A fast rank can be one exchange ahead, never two. */
    private int tag;

    @Override
    public void plan(Call call, Schedule schedule) {
        if (channel == null) {
            channel = call.team().openChannel();
        }
        tag ^= 1;
        schedule.meanwhile(new Accepting(channel, tag));
        schedule.run(new Offering(channel, tag));
        schedule.barrier(call.team());
    }

    private abstract static class Side implements Stage {
        final Channel channel;
        final int tag;
        final List<Request> pending = new ArrayList<>();

        Side(Channel channel, int tag) {
            this.channel = channel;
            this.tag = tag;
        }

        @Override
        public boolean advance(Call call) {
            pending.removeIf(Request::isDone);
            return pending.isEmpty();
        }
    }

    private static final class Offering extends Side {
        Offering(Channel channel, int tag) {
            super(channel, tag);
        }

        @Override
        public void begin(Call call) {
            call.outgoing()
                    .forEach((to, data) -> pending.add(channel.startSend(
                            data, 0, data.byteSize(), Datatype.PACKED, to, tag, SendMode.SYNCHRONOUS)));
        }
    }

    private static final class Accepting extends Side {
        private Map<Integer, MemorySegment> incoming = new HashMap<>();

        Accepting(Channel channel, int tag) {
            super(channel, tag);
        }

        @Override
        public void begin(Call call) {
            incoming = call.incoming();
            incoming.clear();
        }

        @Override
        public boolean advance(Call call) {
            for (Message message; (message = channel.tryTake(Channel.ANY_SOURCE, tag)) != null; ) {
                MemorySegment data = channel.allocate(message.status().bytes());
                incoming.put(message.status().source(), data);
                pending.add(message.startReceive(data, 0, data.byteSize(), Datatype.BYTE));
            }
            return super.advance(call);
        }
    }
}
