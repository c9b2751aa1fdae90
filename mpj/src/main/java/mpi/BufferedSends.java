package mpi;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.facade.JavaMemory;
import io.gatun.facade.SendBuffer;
import java.lang.foreign.MemorySegment;

/** The attached buffer only gives a budget; each message gets memory of its own. */
final class BufferedSends {
    static final SendBuffer SENDS = new SendBuffer();

    private BufferedSends() {}

    static Transfer send(Channel channel, Items items, int dest, int tag) {
        int to = Envelope.destination(dest);
        int label = Envelope.sentTag(tag);
        if (items.isEncoded()) {
            EncodedSend encoded = new EncodedSend(channel, items, to, true);
            send(channel, encoded.header, 0, encoded.header.byteSize(), MPI.BYTE, to, label);
            encoded.sendParts();
        } else {
            Buffers.check(items.buffer(), items.offset(), items.count(), items.type());
            JavaMemory memory = items.memory();
            send(channel, memory.segment(), items.start(memory), items.count(), items.type(), to, label);
        }
        return Transfer.finished(label);
    }

    /** As in MPJ Express, a full buffer makes the call wait for the earlier messages. */
    private static void send(
            Channel channel, MemorySegment data, long offset, long count, Datatype type, int to, int tag) {
        try {
            SENDS.send(channel, data, offset, count, type.layout, to, tag);
        } catch (GatunException e) {
            if (e.kind() != GatunException.Kind.BUFFER) {
                throw e;
            }
            SENDS.flush();
            SENDS.send(channel, data, offset, count, type.layout, to, tag);
        }
    }
}
