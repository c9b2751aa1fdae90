package io.gatun.core.engine.message;

import io.gatun.core.SendMode;
import io.gatun.core.Status;
import io.gatun.core.data.Datatype;
import io.gatun.core.engine.progress.Waiter;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The blocking sends and receives of a channel that found no {@link EagerPath shortcut}. They reuse their operations, so
 * they allocate nothing. Arguments have been checked. Any thread may call.
 */
final class BlockingCalls {
    private final Endpoint channel;
    private final Waiter waiter;
    private final AtomicReference<@Nullable SendOperation> spareSend = new AtomicReference<>();
    private final AtomicReference<@Nullable ReceiveOperation> spareReceive = new AtomicReference<>();

    BlockingCalls(Endpoint channel) {
        this.channel = channel;
        waiter = channel.progress.waiter;
    }

    /** The caller must not return before {@link #finish}, since a confined buffer is only lent. */
    SendOperation startSend(MemorySegment data, long offset, Datatype type, long bytes, int to, int tag) {
        waiter.refuseInsideSteps();
        SendOperation spare = spareSend.getAndSet(null);
        SendOperation send = spare != null ? spare : new SendOperation(channel);
        send.start(data, offset, type, bytes, to, tag, SendMode.STANDARD, true);
        return send;
    }

    void finish(SendOperation send) {
        waiter.await(send, false);
        send.conclude();
        spareSend.setRelease(send);
    }

    long receive(
            MemorySegment data,
            long offset,
            Datatype type,
            long room,
            int from,
            int tag,
            @Nullable Status status,
            boolean interruptible) {
        waiter.refuseInsideSteps();
        ReceiveOperation spare = spareReceive.getAndSet(null);
        ReceiveOperation receive = spare != null ? spare : new ReceiveOperation(channel);
        receive.start(data, offset, type, room, from, tag, true);
        if (!waiter.await(receive, interruptible)) {
            if (receive.cancel()) {
                throw receive.interrupted();
            }
            waiter.await(receive, false);
        }
        if (status != null) {
            receive.status(status);
        }
        receive.conclude();
        long bytes = receive.bytes();
        spareReceive.setRelease(receive);
        return bytes;
    }
}
