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
import java.util.List;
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
        schedule.meanwhile(new Accepting(channel, tag, new ArrayList<>()));
        schedule.run(new Offering(channel, tag, new ArrayList<>()));
        schedule.barrier(call.team());
    }

    private static boolean haveEnded(List<Request> pending) {
        pending.removeIf(Request::isDone);
        return pending.isEmpty();
    }

    private record Offering(Channel channel, int tag, List<Request> sends) implements Stage {
        @Override
        public void begin(Call call) {
            call.outgoing()
                    .forEach((to, data) -> sends.add(channel.startSend(
                            data, 0, data.byteSize(), Datatype.PACKED, to, tag, SendMode.SYNCHRONOUS)));
        }

        @Override
        public boolean advance(Call call) {
            return haveEnded(sends);
        }
    }

    private record Accepting(Channel channel, int tag, List<Request> receives) implements Stage {

        @Override
        public void begin(Call call) {
            call.incoming().clear();
        }

        @Override
        public boolean advance(Call call) {
            for (Message message; (message = channel.tryTake(Channel.ANY_SOURCE, tag)) != null; ) {
                MemorySegment data = channel.allocate(message.status().bytes());
                call.incoming().put(message.status().source(), data);
                receives.add(message.startReceive(data, 0, data.byteSize(), Datatype.BYTE));
            }
            return haveEnded(receives);
        }
    }
}
