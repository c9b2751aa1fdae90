package mpi;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.SendMode;
import io.gatun.facade.JavaMemory;
import io.gatun.facade.Packing;
import io.gatun.facade.SendBuffer;
import io.gatun.mpj.CopyPool;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A send or receive in flight. */
class Transfer {
    /** The attached buffer only gives a budget; each message gets memory of its own. */
    static final SendBuffer BUFFERED = new SendBuffer();

    final io.gatun.core.Request operation;
    private final int channelTag;

    /** The channel of a receive from any source. */
    @Nullable
    Channel wildcardOn;

    Transfer(io.gatun.core.Request operation, int channelTag) {
        this.operation = operation;
        this.channelTag = channelTag;
    }

    /** Arranges that the result is handed over although nobody will wait. */
    void abandon() {}

    /** Hands over the result, once the operation has ended well. This one is a send's. */
    Status deliver() {
        Status status = new Status();
        status.source = MPI.UNDEFINED;
        status.tag = Envelope.tagOf(channelTag);
        return status;
    }

    static Transfer sendBuffered(Channel channel, Items items, int dest, int tag) {
        int to = Envelope.destination(dest);
        int label = Envelope.sentTag(tag);
        if (items.isEncoded()) {
            EncodedSend encoded = new EncodedSend(channel, items, to, true);
            buffer(channel, encoded.header, 0, encoded.header.byteSize(), MPI.BYTE, to, label);
            encoded.sendParts();
        } else {
            Buffers.check(items.buffer(), items.offset(), items.count(), items.type());
            JavaMemory memory = items.memory();
            buffer(channel, memory.segment(), items.start(memory), items.count(), items.type(), to, label);
        }
        return new Transfer(Job.running().self().newSender(), label);
    }

    /** As in MPJ Express, a full buffer makes the call wait for the earlier messages. */
    private static void buffer(
            Channel channel, MemorySegment data, long offset, long count, Datatype type, int to, int tag) {
        try {
            BUFFERED.send(channel, data, offset, count, type.layout, to, tag);
        } catch (GatunException e) {
            if (e.kind() != GatunException.Kind.BUFFER) {
                throw e;
            }
            BUFFERED.flush();
            BUFFERED.send(channel, data, offset, count, type.layout, to, tag);
        }
    }

    /** @param copies whether the array is free again at once, as after a non-blocking send of MPJ Express */
    static Transfer send(Channel channel, Items items, int dest, int tag, SendMode mode, boolean copies) {
        int to = Envelope.destination(dest);
        int label = Envelope.sentTag(tag);
        if (items.isEncoded()) {
            return EncodedSend.send(channel, items, to, label, mode, copies);
        }
        JavaMemory memory = items.memory();
        var layout = items.type().layout;
        long start = items.start(memory);
        if (!copies) {
            return new Transfer(
                    channel.startSend(memory.segment(), start, items.count(), layout, to, label, mode), label);
        }
        long bytes = layout.checkFits(memory.segment(), start, items.count());
        CopyPool pool = Job.running().copies();
        MemorySegment copy = pool.take(bytes);
        Packing.pack(memory.segment(), start, items.count(), layout, copy, 0);
        return new Transfer(channel.startSend(copy, 0, bytes, MPI.BYTE.layout, to, label, mode), label) {
            @Override
            Status deliver() {
                pool.giveBack(copy);
                return super.deliver();
            }
        };
    }

    static Transfer receive(Channel channel, Items items, int source, int tag) {
        int from = Envelope.source(source);
        int label = Envelope.wantedTag(tag);
        Transfer transfer = items.isEncoded()
                ? EncodedReceive.start(channel, items, from, label)
                : receiveArray(channel, items, from, label);
        if (from == Channel.ANY_SOURCE) {
            transfer.wildcardOn = channel;
        }
        return transfer;
    }

    private static Transfer receiveArray(Channel channel, Items items, int from, int label) {
        JavaMemory memory = items.memory();
        var receive = channel.startReceive(
                memory.segment(), items.start(memory), items.count(), items.type().layout, from, label);
        return new Transfer(receive, label) {
            @Override
            void abandon() {
                memory.copyBackAfter(receive, Job.running().self());
            }

            @Override
            Status deliver() {
                memory.copyBack();
                return new Status().received(receive.status(new io.gatun.core.Status()), items.count(), items.type());
            }
        };
    }
}
